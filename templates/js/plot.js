// The only code that touches BokehJS: it makes a copy of the site's figure, and keeps it in step with a scene.
Report.Plot = class {
  static copies = 0;

  // In the single file BokehJS is packed, and is unpacked for the first chart.
  static load() {
    return (this.loading ??= (async () => {
      if (window.Bokeh) return;
      const source = await packedFile("assets/bokeh.min.js").text();
      document.head.append(Report.element("script", {}, source));
    })().then(() => Bokeh.set_log_level("warn")));
  }

  constructor(element, zoom) {
    const prefix = `c${Report.Plot.copies++}-`;
    const json = JSON.parse(JSON.stringify(Report.figure).replaceAll('"id":"@', `"id":"${prefix}`));
    this.element = element;
    this.document = Bokeh.require("document").Document.from_json(json);
    this.models = Object.fromEntries([...this.document.all_models].map((model) => [model.name, model]));
    this.ticks = { x: new Map(), y: new Map() };
    this.setUpTools(zoom);
    for (const name of ["x", "y"]) {
      // The Content-Security-Policy rules out CustomJS, so the ticks' places and text are set on the instances.
      const { ticker, formatter } = this.models[`${name}_axis`];
      this.linearTicks ??= ((find) => (low, high, count) => find(low, high, NaN, count).major)(
        ticker.get_ticks_no_defaults.bind(ticker),
      );
      ticker.get_ticks_no_defaults = (low, high) => {
        const slack = Math.abs(high - low) * 1e-9;
        const inView = (place) => place >= Math.min(low, high) - slack && place <= Math.max(low, high) + slack;
        return { major: [...this.ticks[name].keys()].filter(inView), minor: [] };
      };
      // The zero-width space keeps Bokeh from reading a name between dollar signs as TeX.
      formatter.doFormat = (places) => places.map((place) => Report.format.withMinus(this.ticks[name].get(place) ?? "").replace(/[$\\]/g, "$&\u200b"));
    }
  }

  setUpTools(zoom) {
    const { plot, pan, box_zoom: box, wheel } = this.models;
    // On a touch screen a drag has to scroll the page; the buttons zoom.
    const dragging = zoom !== "none" && !matchMedia("(pointer: coarse)").matches;
    const dimensions = zoom === "x" ? "width" : "both";
    pan.dimensions = box.dimensions = wheel.dimensions = dimensions;
    wheel.setv({ modifiers: { ctrl: true }, maintain_focus: false, zoom_on_axis: false, speed: 1 / 300 });
    const drag = zoom === "x" ? pan : box;
    plot.toolbar.setv({ tools: dragging ? [drag, wheel] : [], active_drag: dragging ? drag : null, active_scroll: dragging ? wheel : null });
  }

  async show(onChange) {
    const views = await Bokeh.embed.add_document_standalone(this.document, this.element);
    this.view = views.get_one(this.models.plot);
    const { plot, x_range: x, y_range: y } = this.models;
    const { inner_width: width, inner_height: height } = plot.properties;
    for (const signal of [x.change, y.change, width.change, height.change]) signal.connect(onChange);
    await this.view.ready;
  }

  range(name) {
    const { start, end } = this.models[`${name}_range`];
    return [start, end];
  }

  setRange(name, [start, end], bounds) {
    this.models[`${name}_range`].setv({ start, end, ...(bounds !== undefined && { bounds }) });
  }

  // The plotting area, with conversions between its pixels and the axes.
  frame({ x, y }) {
    const box = this.view?.frame.bbox;
    const width = box?.width || Math.max(this.element.clientWidth - 50, 50);
    const height = box?.height || Math.max(this.element.clientHeight - 34, 20);
    const [[x0, x1], [y0, y1]] = [this.range("x"), this.range("y")];
    return {
      width,
      height,
      left: box?.left ?? 0,
      top: box?.top ?? 0,
      pixelX: (value) => ((x.place(value) - x0) / (x1 - x0)) * width,
      pixelY: (value) => (1 - (y.place(value) - y0) / (y1 - y0)) * height,
      placeX: (pixel) => x0 + (pixel / width) * (x1 - x0),
      placeY: (pixel) => y0 + (1 - pixel / height) * (y1 - y0),
    };
  }

  // Returns the axes' titles, which the page sets as HTML so that they wrap and are never read as TeX.
  paint(scene) {
    const colour = Report.marks.theme();
    const frame = this.frame(scene);
    const font = Report.chartFont();
    const titles = {};
    for (const [name, count] of [["x", frame.width / 110], ["y", frame.height / 60]]) {
      const [start, end] = this.range(name).sort((a, b) => a - b);
      const { ticks, title } = scene[name].layOut(start, end, Math.max(3, Math.round(count)), this.linearTicks);
      const changed = String([...ticks]) !== String([...this.ticks[name]]);
      [this.ticks[name], titles[name]] = [ticks, title];
      const axis = this.models[`${name}_axis`];
      axis.setv({
        visible: ticks.size > 0,
        axis_line_color: name === "x" ? colour("faint") : null,
        major_tick_line_color: name === "x" ? colour("faint") : null,
        major_label_text_color: colour("muted"),
        major_label_text_font: font,
      });
      if (changed) axis.change.emit();
      this.models[`${name}_grid`].grid_line_color = colour("grid");
    }
    const lastTick = Report.Labels.widthOf([...this.ticks.x.values()].at(-1) ?? "");
    this.models.plot.setv({ min_border_left: 6, min_border_top: 8, min_border_right: lastTick > 36 ? 40 : 20 });
    this.models.label.glyph.text_font = { value: font };
    const { data, labels } = Report.marks.rendererData(scene, frame);
    for (const [kind, columns] of Object.entries(data)) this.models[`${kind}_source`].data = columns;
    Object.assign(this, { labels, paper: colour("paper") });
    return titles;
  }

  remove() {
    this.view?.remove();
    this.document.clear();
  }
};
