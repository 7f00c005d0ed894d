// Opens every section, waits for the charts, and returns a View.
(async () => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const firstScreen = [...document.querySelectorAll("h1, p, li, tr, figcaption")]
    .filter((e) => e.checkVisibility() && e.getBoundingClientRect().bottom + scrollY <= innerHeight);
  const textOf = (e) => (e.cells ? [...e.cells].map((td) => td.innerText.replace(/\s*\n\s*/g, " ").trim()).join("|") : e.innerText);
  const FirstScreen = firstScreen.map(textOf).join("\n");

  const closed = [...document.querySelectorAll("details:not([open])")];
  closed.forEach((d) => { d.open = true; });
  const canvases = [...document.querySelectorAll("canvas")];
  const settled = (c) => Math.abs(Chart.getChart(c)?.width - c.parentElement.clientWidth) <= 1;
  for (let i = 0; i < 2000 && !canvases.every(settled); i++) await frame();
  await frame();

  // The colours that the chart's area has, as #rrggbb.
  const inks = (canvas, { left, top, width, height }) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d"); // Chromium warns if a canvas is read twice
    copy.drawImage(canvas, 0, 0);
    const pixels = copy.getImageData(left, top - 4, width, height + 8).data;
    const found = new Set();
    for (let i = 0; i < pixels.length; i += 4) if (pixels[i + 3] > 50) found.add((pixels[i] << 16) | (pixels[i + 1] << 8) | pixels[i + 2]);
    return [...found].map((c) => [c >> 16, (c >> 8) & 255, c & 255]);
  };
  const near = (ink, hex) => ink.every((v, i) => Math.abs(v - parseInt(hex.substr(1 + 2 * i, 2), 16)) < 12);
  const collide = (axis) => {
    if (axis.labelRotation) return false;
    const { widths } = axis._getLabelSizes();
    return axis.ticks.some((_, i) => i > 0 && axis.getPixelForTick(i) - axis.getPixelForTick(i - 1) < (widths[i] + widths[i - 1]) / 2);
  };
  const view = {
    FirstScreen,
    Text: document.body.innerText,
    Rows: [...document.querySelectorAll("tbody tr")].map(textOf),
    Injected: document.querySelectorAll("img, iframe").length + (window.injected ? 1 : 0),
    Overflow: [document.documentElement, ...document.querySelectorAll(".scroll, td")]
      .filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.innerText.slice(0, 80)),
    Charts: canvases.map((canvas) => {
      const chart = Chart.getChart(canvas);
      const ink = inks(canvas, chart.chartArea);
      return {
        Title: canvas.ariaLabel, Inked: ink.some(([r, , b]) => Math.abs(r - b) > 25 || (canvas.closest(".stages") && r < 210)),
        Ticks: chart.scales.x.ticks.map((t) => String(t.label)), TicksCollide: collide(chart.scales.x),
        Series: chart.data.datasets.map((d, i) => ({
          Name: d.label, Colour: String(d.borderColor), Visible: ink.some((c) => near(c, String(d.borderColor))),
          Values: d.data.map((v) => (Array.isArray(v) ? v[1] : v?.x === undefined ? v : v.y)),
          Shapes: chart.getDatasetMeta(i).data.map((point) => String(point.options.pointStyle)),
        })),
      };
    }),
  };
  closed.forEach((d) => { d.open = false; });
  return view;
})()
