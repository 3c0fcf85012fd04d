// A packed timeline (see reportgen/model/timeline.py) as typed arrays, and the blocks of a time range merged per pixel.
Report.timelineBlocks = (() => {
  // Events of one stream can overlap. The later ones are drawn over the lower part of the lane, in this many rows.
  const MAX_ROWS = 3;

  function column(bytes, offset, width, count) {
    const values = new Float64Array(count);
    for (let plane = 0; plane < width; plane++) {
      const weight = 256 ** plane;
      const base = offset + plane * count;
      for (let i = 0; i < count; i++) values[i] += bytes[base + i] * weight;
    }
    return values;
  }

  // The lanes of `timeline`, each with its columns: start, end, label, extra, idle, and what drawing needs.
  function decode(timeline, bytes) {
    const count = timeline.lanes.reduce((sum, lane) => sum + lane.blocks, 0);
    let offset = 0;
    const columns = timeline.widths.map((width) => {
      const values = column(bytes, offset, width, count);
      offset += width * count;
      return values;
    });
    let first = 0;
    return timeline.lanes.map((lane) => {
      const [start, end, label, extra, idle] = columns.map((values) => values.subarray(first, first + lane.blocks));
      first += lane.blocks;
      for (let i = 0, previous = 0; i < lane.blocks; i++) {
        const half = Math.floor(start[i] / 2);
        start[i] = previous + (start[i] === 2 * half ? half : -half - 1);
        previous = end[i] += start[i];
      }
      return { ...lane, start, end, label, extra, idle, ...arrange(start, end) };
    });
  }

  // Each block's row, and the latest end so far, which unlike the ends themselves can be searched.
  function arrange(start, end) {
    const row = new Uint8Array(start.length);
    const reach = new Float64Array(start.length);
    const free = new Float64Array(MAX_ROWS);
    for (let i = 0, latest = 0; i < start.length; i++) {
      // Consecutive kernels often overlap by a sliver, which hides nothing.
      const quarter = start[i] + (end[i] - start[i]) / 4;
      let r = 0;
      while (r < MAX_ROWS - 1 && free[r] > quarter) r++;
      row[i] = r;
      if (end[i] > free[r]) free[r] = end[i];
      if (end[i] > latest) latest = end[i];
      reach[i] = latest;
    }
    return { row, reach };
  }

  // The index of the first of the ascending `values` that is at least `bound`.
  function firstFrom(values, bound) {
    let [low, high] = [0, values.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (values[middle] < bound) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // What to draw of `lane` between two times. Each piece has its start and end, the indexes of its first and its
  // longest block, how many events it holds and how long they ran. Events shorter than `cell` are merged.
  function merge(lane, from, to, cell) {
    const { start, end, extra, idle, row } = lane;
    const pieces = [];
    const open = new Array(MAX_ROWS).fill(null);
    for (let i = firstFrom(lane.reach, from); i < start.length && start[i] <= to; i++) {
      if (end[i] < from) continue;
      const duration = end[i] - start[i];
      const piece = open[row[i]];
      if (piece !== null && duration < cell && start[i] < piece.closes) {
        piece.busy += Math.max(0, end[i] - Math.max(start[i], piece.end) - idle[i]);
        piece.events += extra[i] + 1;
        if (end[i] > piece.end) piece.end = end[i];
        if (duration > end[piece.longest] - start[piece.longest]) piece.longest = i;
        continue;
      }
      const next = {
        start: start[i],
        end: end[i],
        row: row[i],
        first: i,
        longest: i,
        events: extra[i] + 1,
        busy: duration - idle[i],
        // Cells lie on a fixed grid, so that panning does not make the picture shimmer.
        closes: (Math.floor(start[i] / cell) + 1) * cell,
      };
      pieces.push(next);
      open[row[i]] = duration < cell ? next : null;
    }
    return pieces;
  }

  // The number, from 1, of the first event in a lane's block.
  function ordinal(lane, block) {
    if (lane.events === lane.blocks) return block + 1;
    let number = block + 1;
    for (let i = 0; i < block; i++) number += lane.extra[i];
    return number;
  }

  return { decode, merge, ordinal };
})();
