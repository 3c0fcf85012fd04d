// Places a chart's labels, in pixels, so that none covers another, a dot or the frame's edge.
// One that finds no room is left out: its mark's tooltip and the table still name it.
Report.Labels = class {
  static HEIGHT = 14;
  static CELL = 2;
  static LINE = 1;
  static SOLID = 2;
  static TEXT = 3;
  // Inside a box, less of a name than this tells nothing.
  static SHORTEST_CUT = 14;
  static ruler = document.createElement("canvas").getContext("2d");

  static widthOf(text) {
    this.ruler.font = `12px ${Report.chartFont()}`;
    return this.ruler.measureText(text).width;
  }

  // The text, cut in the middle where it is too wide: long kernel names tend to differ at their ends.
  static fitted(text, width) {
    const whole = this.widthOf(text);
    if (whole <= width) return text;
    const letters = [...text];
    for (let kept = Math.floor((letters.length * width) / whole); kept >= 5; kept--) {
      const tail = Math.floor(kept / 3);
      const cut = `${letters.slice(0, kept - tail).join("")}…${letters.slice(-tail).join("")}`.replace(/…+/g, "…");
      if (this.widthOf(cut) <= width) return cut;
    }
    return "";
  }

  constructor(width, height) {
    const { CELL } = Report.Labels;
    Object.assign(this, { width, height, columns: Math.ceil(width / CELL) + 1, placed: [], leaders: [] });
    this.grid = new Uint8Array(this.columns * (Math.ceil(height / CELL) + 1));
  }

  // Calls `visit` with each cell under a rectangle that is turned about its centre, until it returns true.
  someCell(x, y, width, height, angle, visit) {
    const { CELL } = Report.Labels;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    const step = angle ? CELL / 1.5 : CELL;
    for (let u = -width / 2; u <= width / 2; u += step) {
      for (let v = -height / 2; v <= height / 2; v += step) {
        const [px, py] = [x + u * cos - v * sin, y + u * sin + v * cos];
        const inside = px >= 0 && py >= 0 && px <= this.width && py <= this.height;
        if (visit(inside ? Math.floor(py / CELL) * this.columns + Math.floor(px / CELL) : -1)) return true;
      }
    }
    return false;
  }

  block(x, y, width, height, angle = 0, level = Report.Labels.SOLID) {
    this.someCell(x, y, width, height, angle, (cell) => {
      if (cell >= 0) this.grid[cell] = Math.max(this.grid[cell], level);
    });
  }

  // The part of a segment that is inside the frame, or null.
  clipped([x0, y0, x1, y1]) {
    let [from, to] = [0, 1];
    for (const [start, change, size] of [[x0, x1 - x0, this.width], [y0, y1 - y0, this.height]]) {
      if (change === 0 && (start < 0 || start > size)) return null;
      if (change === 0) continue;
      const [a, b] = [-start / change, (size - start) / change];
      [from, to] = [Math.max(from, Math.min(a, b)), Math.min(to, Math.max(a, b))];
    }
    if (!(from < to)) return null;
    return [x0 + from * (x1 - x0), y0 + from * (y1 - y0), x0 + to * (x1 - x0), y0 + to * (y1 - y0)];
  }

  // A segment as the rectangle that `block` and `someCell` take.
  static strip([x0, y0, x1, y1]) {
    return [(x0 + x1) / 2, (y0 + y1) / 2, Math.hypot(x1 - x0, y1 - y0), 0, Math.atan2(y1 - y0, x1 - x0)];
  }

  blockSegment(segment, level = Report.Labels.LINE) {
    const inside = this.clipped(segment);
    if (inside) this.block(...Report.Labels.strip(inside), level);
  }

  put(text, mark, x, y, angle = 0) {
    const width = Report.Labels.widthOf(text);
    this.block(x, y, width + 6, Report.Labels.HEIGHT, angle, Report.Labels.TEXT);
    this.placed.push({ text, mark, x, y, angle, width });
  }

  // Takes the first free spot; one that crosses a line only where there is no other.
  // A label that stands off its dot keeps clear of other dots, and its leader of dots and labels.
  choose(text, mark, spots, width, levels = [Report.Labels.LINE, Report.Labels.SOLID]) {
    const { HEIGHT, SOLID, TEXT, strip } = Report.Labels;
    const misleads = ({ x, y, leader, stem }) =>
      this.someCell(...strip(leader), (cell) => this.grid[cell] === TEXT) ||
      this.someCell(...strip(stem), (cell) => this.grid[cell] === SOLID) ||
      this.someCell(x, y, width + 10, HEIGHT + 8, 0, (cell) => this.grid[cell] === SOLID);
    for (const level of levels) {
      const taken = (cell) => cell < 0 || this.grid[cell] >= level;
      const spot = spots.find((at) => !this.someCell(at.x, at.y, width, HEIGHT - 2, at.angle ?? 0, taken) && !(at.leader && misleads(at)));
      if (spot) {
        this.put(text, mark, spot.x, spot.y, spot.angle);
        return spot;
      }
    }
    return null;
  }

  beside(mark, x, y, radius) {
    if (!(x >= 0 && y >= 0 && x <= this.width && y <= this.height)) return;
    const { HEIGHT } = Report.Labels;
    const text = Report.Labels.fitted(mark.label, Math.min(mark.kind === "dot" ? 190 : 400, this.width * 0.7));
    const width = Report.Labels.widthOf(text);
    const sides = { right: [1, 0], left: [-1, 0], above: [0, -1], below: [0, 1] };
    const directions = [sides[mark.side ?? "right"], ...Object.values(sides), [1, 1], [1, -1], [-1, 1], [-1, -1]];
    const spots = (mark.kind === "dot" ? [4, 16, 30, 44] : [5]).flatMap((distance) =>
      directions.map(([dx, dy]) => {
        const gap = (radius + distance) * (dx && dy ? 0.72 : 1);
        const [edgeX, edgeY] = [x + dx * gap, y + dy * gap];
        // The leader's part beyond its own dot.
        const stem = [x + dx * (radius + 5), y + dy * (radius + 5), edgeX, edgeY];
        return { x: edgeX + (dx * width) / 2, y: edgeY + (dy * HEIGHT) / 2, leader: distance > 5 && [x, y, edgeX, edgeY], stem };
      }),
    );
    const spot = text && this.choose(text, mark, spots, width);
    if (spot?.leader) {
      this.leaders.push({ mark, segment: spot.leader });
      this.blockSegment(spot.leader, Report.Labels.SOLID);
    }
  }

  along(mark, segments) {
    const text = Report.Labels.fitted(mark.label, this.width * 0.7);
    const width = Report.Labels.widthOf(text);
    const spots = [];
    for (const offset of [-11, 11, -17, 17]) {
      for (const segment of segments.map((each) => this.clipped(each)).filter(Boolean).reverse()) {
        const upright = segment[0] < segment[2] || (segment[0] === segment[2] && segment[1] > segment[3]);
        const [x0, y0, x1, y1] = upright ? segment : [segment[2], segment[3], segment[0], segment[1]];
        const [length, angle] = [Math.hypot(x1 - x0, y1 - y0), Math.atan2(y1 - y0, x1 - x0)];
        for (let inset = width / 2 + 4; inset <= length - width / 2; inset += 12) {
          // A rising line is named from its foot, and a level one from its end: there each stands clear of its kin.
          const distance = Math.abs(angle) > 0.05 && Math.abs(angle) < 1.5 ? inset : length - inset;
          const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
          spots.push({ x: x0 + distance * cos - offset * sin, y: y0 + distance * sin + offset * cos, angle });
        }
      }
    }
    if (!text || !segments.length || this.choose(text, mark, spots, width, [Report.Labels.LINE])) return;
    // Beside a sloping line's end, a label would seem to name whatever else is there.
    const [, y0, x1, y1] = segments.at(-1);
    if (Math.abs(y1 - y0) < 1 && !this.choose(text, mark, spots, width)) this.beside(mark, x1, y1, 2);
  }

  inside(mark, left, right, top, bottom) {
    const [from, to] = [Math.max(left, 0), Math.min(right, this.width)];
    const text = to - from > 24 && Math.abs(bottom - top) >= 13 && Report.Labels.fitted(mark.label, to - from - 8);
    if (text === mark.label || text.length >= Report.Labels.SHORTEST_CUT) this.put(text, mark, (from + to) / 2, (top + bottom) / 2);
  }
};
