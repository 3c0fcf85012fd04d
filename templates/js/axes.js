// An axis of a chart: its range, ticks and title. Marks are in base units; only the text is scaled.
Report.Axis = class {
  // `values` are the marks' coordinates; `margin` is the share of the range to leave beyond them.
  constructor(spec, values, margin) {
    Object.assign(this, { label: "", unit: null, scale: "linear", zero: true, ticks: [], rows: [] }, spec);
    this.home = this.rows.length ? [this.rows.length, 0] : this.fitted(values, margin);
  }

  // Bokeh's axes are all linear here: log axes are drawn in exponents, so that one figure serves every chart.
  place(value) {
    if (this.scale === "log") return value > 0 ? Math.log10(value) : NaN;
    return this.scale === "symlog" ? Math.sign(value) * Math.log10(1 + Math.abs(value)) : (value ?? NaN);
  }

  value(place) {
    if (this.scale === "log") return 10 ** place;
    return this.scale === "symlog" ? Math.sign(place) * (10 ** Math.abs(place) - 1) : place;
  }

  fitted(values, margin) {
    let [low, high] = [Infinity, -Infinity];
    for (const value of values) {
      const place = this.place(value);
      if (Number.isFinite(place)) [low, high] = [Math.min(low, place), Math.max(high, place)];
    }
    if (low > high) [low, high] = [0, 1];
    const fromZero = this.scale === "linear" && this.zero;
    if (fromZero) [low, high] = [Math.min(low, 0), Math.max(high, 0)];
    const flat = this.scale === "linear" ? Math.abs(high) * 0.05 || 1 : 0.3;
    const room = (high - low) * margin || flat;
    return [
      this.start != null ? this.place(this.start) : fromZero && low === 0 ? 0 : low - room,
      this.end != null ? this.place(this.end) : high + room,
    ];
  }

  // The ticks between two places, about `count` of them, as a map from place to text; and the title to go with them.
  layOut(start, end, count, linearTicks) {
    const { fixed, scaleFor } = Report.format;
    const titled = (symbol, remark) => {
      const aside = [symbol, remark].filter(Boolean).join(", ");
      return this.label && aside ? `${this.label} (${aside})` : this.label || aside;
    };
    const remark = this.scale === "linear" ? "" : "log scale";
    if (this.rows.length) return { ticks: new Map(), title: "" };
    if (this.ticks.length) {
      return { ticks: new Map(this.ticks.map(([value, text]) => [this.place(value), text])), title: titled("", remark) };
    }
    const [low, high] = [this.value(start), this.value(end)];
    const values = this.scale === "linear" || end - start < 0.7 ? null : this.logValues(low, high, count);
    if (values) {
      const [, base] = scaleFor(1, this.unit);
      const prefixed = scaleFor(1e-6, this.unit)[1] !== scaleFor(1e6, this.unit)[1];
      const text = (value) => {
        const [divisor, symbol] = scaleFor(value, this.unit);
        const suffix = !prefixed || value === 0 ? "" : symbol.endsWith(base) && base[0] !== "s" ? symbol.slice(0, -base.length) : symbol;
        return `${shortNumber(value / divisor)} ${suffix}`.trimEnd();
      };
      return { ticks: new Map(values.map((value) => [this.place(value), text(value)])), title: titled(base, remark) };
    }
    let even = linearTicks(low, high, count);
    if (this.unit === "count" && even.filter(Number.isInteger).length > 1) even = even.filter(Number.isInteger);
    const [divisor, symbol] = scaleFor(Math.max(...even.map(Math.abs), 0), this.unit);
    const step = Math.abs((even[1] - even[0]) / divisor) || 1;
    const decimals = Math.min(12, Math.max(0, Math.ceil(-Math.log10(step) - 1e-6)));
    const text = (value) => (step >= 1e6 || step < 1e-12 ? shortNumber(value / divisor) : fixed(value / divisor, value ? decimals : 0));
    const shown = this.unit === "level" ? "0 to 10" : symbol;
    return { ticks: new Map(even.map((value) => [this.place(value), text(value)])), title: titled(shown, remark) };

    function shortNumber(value) {
      const rounded = Number(value.toPrecision(6));
      const large = [[1e12, "T"], [1e9, "G"], [1e6, "M"]].find(([size]) => Math.abs(rounded) >= size);
      if (large && Math.abs(rounded) < 1e15) return `${Number((rounded / large[0]).toPrecision(6))}${large[1]}`;
      return Math.abs(rounded) >= 1000 && !large ? fixed(rounded, 0) : String(rounded);
    }
  }

  logValues(low, high, count) {
    const first = Math.floor(Math.log10(Math.max(low, this.scale === "log" ? 1e-300 : 1)));
    const last = Math.ceil(Math.log10(Math.min(high, 1e300)));
    const decades = Math.log10(high) - Math.log10(Math.max(low, 10 ** first));
    const mantissas = decades * 3 <= count + 1 || decades < 1.5 ? [1, 2, 5] : decades * 2 <= count + 1 ? [1, 3] : [1];
    const stride = Math.max(1, Math.ceil(decades / (count + 2)));
    const values = this.scale === "symlog" ? [0] : [];
    for (let exponent = Math.ceil(first / stride) * stride; exponent <= last; exponent += stride) {
      values.push(...mantissas.map((mantissa) => Number(`${mantissa}e${exponent}`)));
    }
    return values.filter((value) => value >= low && value <= high);
  }
};
