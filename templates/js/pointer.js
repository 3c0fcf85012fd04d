// A chart's tooltip and clicks, by pointer or by keyboard.
Report.Pointer = class {
  static REACH = 12;

  constructor(chart) {
    this.chart = chart;
    this.index = -1;
    this.tip = Report.element("div", { class: "tip", role: "status", hidden: true });
    const { area } = chart;
    area.after(this.tip);
    area.addEventListener("pointermove", (event) => this.hover(event));
    area.addEventListener("pointerdown", (event) => (this.pressed = [event.clientX, event.clientY]));
    area.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && this.hide());
    area.addEventListener("blur", () => this.hide());
    area.addEventListener("click", (event) => {
      const [x, y] = this.pressed ?? [event.clientX, event.clientY];
      if (Math.hypot(event.clientX - x, event.clientY - y) < 5) chart.tap(this.hover(event));
    });
    area.addEventListener("keydown", (event) => this.onKey(event) && event.preventDefault());
  }

  // How far a point is from a mark, in pixels. Dots win over the lines and boxes that they lie on.
  distance(mark, frame, x, y) {
    if (mark.kind === "box") {
      const outside = (value, a, b) => Math.max(0, Math.min(a, b) - value, value - Math.max(a, b));
      const across = outside(x, frame.pixelX(mark.left), frame.pixelX(mark.right));
      return 9 + Math.hypot(across, outside(y, frame.pixelY(mark.top), frame.pixelY(mark.bottom)));
    }
    if (mark.kind !== "line") return Math.hypot(frame.pixelX(mark.x) - x, frame.pixelY(mark.y) - y) * 0.7;
    const distances = Report.marks.segmentsOf(mark, frame).map(([x0, y0, x1, y1]) => {
      const share = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
      const along = Math.min(1, Math.max(0, share));
      return Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y);
    });
    return 7 + distances.reduce((a, b) => Math.min(a, b), Infinity);
  }

  hover(event) {
    const { plot, scene, area } = this.chart;
    if (!plot) return null;
    const frame = plot.frame(scene);
    const box = area.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left - frame.left, event.clientY - box.top - frame.top];
    let [nearest, reach] = [null, Report.Pointer.REACH];
    if (x >= -4 && y >= -4 && x <= frame.width + 4 && y <= frame.height + 4) {
      for (const mark of scene.marks) {
        const distance = mark.tip || mark.href ? this.distance(mark, frame, x, y) : Infinity;
        if (distance <= reach) [nearest, reach] = [mark, distance];
      }
    }
    area.classList.toggle("pointing", Boolean(nearest?.href || (nearest?.series && this.chart.hasLegend)));
    if (nearest?.tip) this.show(nearest, x + frame.left, y + frame.top);
    else this.hide();
    return nearest;
  }

  show(mark, x, y) {
    const { tip } = this;
    const { area } = this.chart;
    const [heading, ...lines] = mark.tip.split("\n");
    tip.replaceChildren(Report.element("strong", {}, heading), ...lines.map((line) => Report.element("div", {}, line)));
    tip.hidden = false;
    const left = x + 14 + tip.offsetWidth > area.clientWidth ? Math.max(0, x - 14 - tip.offsetWidth) : x + 14;
    const top = y + 14 + tip.offsetHeight > area.clientHeight ? y - 14 - tip.offsetHeight : y + 14;
    tip.style.translate = `${area.offsetLeft + left}px ${area.offsetTop + top}px`;
  }

  hide() {
    this.tip.hidden = true;
  }

  // Up and down step through the marks in view; Enter acts as a click; the rest zoom and pan.
  onKey({ key, ctrlKey, metaKey, altKey }) {
    const { chart } = this;
    if (!chart.plot || ctrlKey || metaKey || altKey) return false;
    const moves = { "+": [0.5, 0], "=": [0.5, 0], "-": [2, 0], ArrowLeft: [1, -0.25], ArrowRight: [1, 0.25] };
    if (key === "ArrowDown" || key === "ArrowUp") return this.step(key === "ArrowDown" ? 1 : -1);
    if (key === "Enter" && this.stepped) chart.tap(this.stepped);
    else if (key === "Escape") this.hide();
    else if (chart.zooms && key in moves) chart.zoomBy(...moves[key]);
    else if (chart.zooms && key === "0") chart.zoomTo({});
    else return false;
    return true;
  }

  step(by) {
    const { plot, scene } = this.chart;
    const frame = plot.frame(scene);
    const stops = scene.marks
      .filter((mark) => mark.tip)
      .map((mark) => {
        const [xs, ys] = mark.kind === "box" ? [[mark.left, mark.right], [mark.top, mark.bottom]] : [[mark.x].flat(), [mark.y].flat()];
        const middle = (values, pixel) => (pixel(values[0]) + pixel(values.at(-1))) / 2;
        return { mark, x: middle(xs, frame.pixelX), y: middle(ys, frame.pixelY) };
      })
      .filter(({ x, y }) => x >= 0 && y >= 0 && x <= frame.width && y <= frame.height);
    if (!stops.length) return false;
    this.index = (this.index + by + stops.length) % stops.length;
    const { mark, x, y } = stops[this.index];
    this.stepped = mark;
    this.show(mark, x + frame.left, y + frame.top);
    return true;
  }
};
