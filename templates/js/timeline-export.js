// A decoded timeline in the Trace Event Format, which Perfetto and chrome://tracing read.
Report.chromeTrace = (() => {
  // A million events outgrow the longest string, so the text is handed over in parts.
  const EVENTS_PER_PART = 20_000;
  const MARKS = { iterations: "Iteration", replays: "Graph replay" };

  // The format counts microseconds; three decimals keep the nanoseconds.
  const microseconds = (ns) => `${Math.floor(ns / 1000)}.${String(ns % 1000).padStart(3, "0")}`;
  const metadata = (name, pid, tid, args) => JSON.stringify({ ph: "M", name, pid, tid, args });

  function* records({ title, lanes, labels }) {
    const heads = labels.map(({ name, category }) => `"name":${JSON.stringify(name)},"cat":"${category}"`);
    const devices = [...new Set(lanes.map((lane) => lane.device))];
    // Viewers give the ids 0 a meaning of their own.
    for (const [index, device] of devices.entries()) {
      yield metadata("process_name", index + 1, 0, { name: `GPU ${device} (${title})` });
    }
    let lastTid = 0;
    for (const lane of lanes) {
      const pid = devices.indexOf(lane.device) + 1;
      // Perfetto drops an event that overlaps another on its thread, so a lane takes as many threads as it needs.
      const threads = [];
      for (let i = 0, number = 1; i < lane.blocks; number += lane.extra[i++] + 1) {
        const [start, end, extra] = [lane.start[i], lane.end[i], lane.extra[i]];
        let thread = threads.find((each) => each.free <= start);
        if (!thread) {
          threads.push((thread = { tid: ++lastTid }));
          const name = threads.length > 1 ? `${lane.title}, overlapping ${threads.length - 1}` : lane.title;
          yield metadata("thread_name", pid, thread.tid, { name });
          yield metadata("thread_sort_index", pid, thread.tid, { sort_index: thread.tid });
        }
        thread.free = end;
        let head = heads[lane.label[i]];
        let args = "";
        if (lane.kind !== "stream") {
          head = `"name":"${MARKS[lane.kind]} ${number}${extra ? ` to ${number + extra}` : ""}","cat":"${lane.kind}"`;
        } else if (extra) {
          // Under a kernel's name, a merged block would pass for one long launch of it.
          head = `"name":"${extra + 1} merged events","cat":"merged"`;
          const longest = labels[lane.label[i]].name;
          args = `,"args":${JSON.stringify({ events: extra + 1, busy_ns: end - start - lane.idle[i], longest })}`;
        }
        const times = `"ts":${microseconds(start)},"dur":${microseconds(end - start)}`;
        yield `{"ph":"X",${head},"pid":${pid},"tid":${thread.tid},${times}${args}}`;
      }
    }
  }

  // The file's parts, for Report.save.
  return (source) => {
    const parts = ['{"displayTimeUnit":"ns","traceEvents":['];
    let [lines, separator] = [[], "\n"];
    for (const record of records(source)) {
      lines.push(separator + record);
      separator = ",\n";
      if (lines.length < EVENTS_PER_PART) continue;
      parts.push(new Blob([lines.join("")]));
      lines = [];
    }
    return [...parts, lines.join(""), "\n]}\n"];
  };
})();
