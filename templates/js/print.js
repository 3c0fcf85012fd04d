// Printing. A browser lays the page out at once and waits for no plot, so each drawn chart is printed as a picture.
(() => {
  const shownCharts = () => [...document.querySelectorAll("figure.chart")].filter((figure) => figure.offsetParent);

  addEventListener("beforeprint", () => {
    const closed = [...document.querySelectorAll("details:not([open])")];
    const pictures = shownCharts().filter((figure) => "drawn" in figure.dataset).map(({ chart }) => {
      const { canvas } = chart.plot.view.export("png");
      canvas.className = Report.isDark() ? "printed from-dark" : "printed";
      canvas.style.cssText = `width: ${chart.plot.view.bbox.width}px`;
      chart.area.after(canvas);
      return canvas;
    });
    for (const fold of closed) fold.open = true;
    const restore = () => {
      for (const fold of closed) fold.open = false;
      for (const picture of pictures) picture.remove();
    };
    addEventListener("afterprint", restore, { once: true });
  });

  // The keyboard's shortcut, unlike the browser's menu, can wait for the charts that were never in view.
  document.addEventListener("keydown", async (event) => {
    if (event.key !== "p" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
    event.preventDefault();
    await Promise.allSettled(shownCharts().map((figure) => figure.chart.draw()));
    print();
  });
})();
