// Draws each <figure> from the JSON inside it; chart.go describes that.
(() => {
  "use strict";

  const shapes = ["circle", "rect", "triangle", "rectRot", "rectRounded"];
  const numbers = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
  const ticks = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });
  const css = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();
  const engineColour = (n) => css("e" + (n % 8));
  const faded = (colour) => colour + "55";
  const title = (text) => ({ display: Boolean(text), text });
  const short = (text, most) => (text.length > most ? text.slice(0, most / 2) + "…" + text.slice(1 - most / 2) : text);

  // Bands lie behind the data.
  const band = (spec) => ({
    id: "band",
    beforeDatasetsDraw({ ctx, chartArea: area, scales }) {
      ctx.save();
      ctx.fillStyle = css("shade");
      for (const ends of spec.bands ?? []) {
        const [from, to] = ends.map((x) => Math.min(area.right, Math.max(area.left, scales.x.getPixelForValue(x))));
        ctx.fillRect(from, area.top, Math.max(to - from, from > area.left ? 3 : 0), area.height);
      }
      ctx.restore();
    },
  });

  function valueAxis(spec) {
    const range = [Infinity, 0];
    for (const { y } of spec.series.flatMap((s) => s.points)) {
      if (y !== null) [range[0], range[1]] = [Math.min(range[0], y), Math.max(range[1], y)];
    }
    if (!spec.mayLog || range[0] <= 0 || range[1] / range[0] < 20) {
      return { beginAtZero: true, grace: "5%", title: title(spec.y), ticks: { maxTicksLimit: 6, callback: (v) => ticks.format(v) } };
    }
    const [low, high] = [Math.floor(Math.log10(range[0])), Math.ceil(Math.log10(range[1]))];
    return {
      type: "logarithmic", min: 10 ** low, max: 10 ** high, title: title([spec.y, "log scale"]),
      afterBuildTicks: powersOfTen, ticks: { callback: (v) => ticks.format(v) },
    };
  }

  function powersOfTen(axis) {
    axis.ticks = [];
    for (let n = Math.round(Math.log10(axis.min)); 10 ** n <= axis.max * 1.001; n++) axis.ticks.push({ value: 10 ** n });
  }

  const percentile = (oneIn) => ticks.format(100 - 100 / oneIn);

  const lineAxes = {
    steps: (spec) => ({
      type: "category", offset: true, labels: spec.labels.map((_, i) => i), grid: { display: false },
      ticks: { autoSkip: spec.labels.length > 24, maxRotation: 60, callback(i) { return stepLabel(spec, i, this.chart.width); } },
    }),
    trend: (spec) => ({
      type: "category", offset: true, labels: spec.labels.map((_, i) => i), grid: { display: false },
      ticks: { maxRotation: 0, maxTicksLimit: 6, sampleSize: 1, callback: (i) => spec.labels[i].slice(0, 2) },
    }),
    time: () => ({ type: "linear", min: 0, ticks: { maxTicksLimit: 10, precision: 0 } }),
    percentiles: () => ({
      type: "logarithmic", min: 1, ticks: { callback: percentile },
      afterBuildTicks(axis) {
        powersOfTen(axis);
        axis.ticks.splice(1, 0, { value: 2 });
      },
    }),
  };

  // Labels stand upright in several lines if they can. Slanted, they have room for the name only.
  function stepLabel(spec, i, width) {
    const linesOf = (label) => label.flatMap((text) => text.split(", ")).map((text) => short(text, 24));
    const longest = Math.max(...spec.labels.flatMap(linesOf).map((text) => text.length));
    return longest * 6.8 * spec.labels.length < width - 70 ? linesOf(spec.labels[i]) : short(spec.labels[i][0], 24);
  }

  function lineDataset(spec, s) {
    const colour = engineColour(s.colour);
    const at = (c) => s.points[c.dataIndex] ?? {};
    const many = spec.kind === "percentiles" || s.points.length > 60;
    const joined = (a, b) => a && b && a.y !== null && b.y !== null && !a.flag && !b.flag && !b.break;
    const lone = (i) => !joined(s.points[i - 1], s.points[i]) && !joined(s.points[i], s.points[i + 1]);
    return {
      label: s.name, data: s.points, parsing: false, clip: 8, borderColor: colour, backgroundColor: colour,
      borderWidth: s.dotted || s.points.length > 200 ? 1 : 2, borderDash: s.dotted ? [2, 3] : s.notOK ? [7, 5] : [],
      pointStyle: (c) => (at(c).flag || s.notOK ? "crossRot" : shapes[s.colour % shapes.length]),
      pointRadius: (c) => (at(c).flag ? 7 : s.dotted || (many && !lone(c.dataIndex ?? 0)) ? 0 : many ? 2 : 3.5),
      pointHoverRadius: 7, pointBorderWidth: (c) => (at(c).flag || s.notOK ? 2.5 : 1),
      segment: { borderColor: (c) => (joined(s.points[c.p0DataIndex], s.points[c.p1DataIndex]) ? undefined : "transparent") },
    };
  }

  function lineLegend(spec) {
    const items = spec.series.map((s, i) => ({
      text: short(s.name, 40), datasetIndex: i, fillStyle: engineColour(s.colour), strokeStyle: engineColour(s.colour), lineWidth: 2,
      pointStyle: s.notOK ? "crossRot" : shapes[s.colour % shapes.length], fontColor: css("text"),
    })).filter((_, i) => !spec.series[i].dotted && spec.series[i].points.some((p) => p.y !== null));
    if (spec.series.some((s) => s.points.some((p) => p.flag && p.y !== null))) {
      items.push({ text: "not ok", pointStyle: "crossRot", strokeStyle: css("text"), lineWidth: 2, fontColor: css("text") });
    }
    return {
      labels: { generateLabels: (chart) => items.map((item) => ({ ...item, hidden: "datasetIndex" in item && !chart.isDatasetVisible(item.datasetIndex) })) },
      onClick(_, item, { chart }) {
        const name = spec.series[item.datasetIndex]?.name;
        spec.series.forEach((s, i) => s.name === name && chart.setDatasetVisibility(i, item.hidden));
        chart.update();
      },
    };
  }

  function lines(spec) {
    const heading = ({ raw }) => (spec.labels ? spec.labels[raw.x].join(" · ") : spec.kind === "time" ? "second " + Math.floor(raw.x) : "p" + percentile(raw.x));
    const label = ({ raw, datasetIndex: i }) =>
      `${spec.series[i].name}${spec.series[i].dotted ? " max" : ""}: ${numbers.format(raw.y)}${raw.flag ? ` (${raw.flag})` : ""}`;
    return {
      type: "line", plugins: [band(spec)],
      data: { datasets: spec.series.map((s) => lineDataset(spec, s)) },
      options: {
        scales: { x: { ...lineAxes[spec.kind](spec), title: title(spec.x) }, y: valueAxis(spec) },
        interaction: { mode: "nearest", axis: spec.kind === "trend" ? "xy" : "x", intersect: false },
        plugins: { legend: lineLegend(spec), tooltip: { callbacks: { title: ([item]) => item && heading(item), label } } },
        onClick(event, [hit], chart) {
          const link = hit && chart.isPointInArea(event) && spec.series[hit.datasetIndex].points[hit.index].link;
          if (link) location.assign(link);
        },
      },
    };
  }

  // Bars lie flat, one row for each label.
  function rows(spec, datasets, x, legend) {
    return {
      type: "bar", plugins: [band(spec)],
      data: { labels: spec.labels.map((lines) => lines.join(" · ")), datasets },
      options: {
        indexAxis: "y",
        scales: {
          x: { title: title(spec.x), ticks: { maxTicksLimit: 8, maxRotation: 0, includeBounds: false, callback: (v) => ticks.format(v) }, ...x },
          y: {
            stacked: x.stacked, grid: { display: false },
            ticks: { autoSkip: false, callback(i) { return spec.labels[i].map((text) => short(text, 2 * Math.floor(this.chart.width / 32))); } },
          },
        },
        plugins: { legend },
      },
    };
  }

  function bars(spec) {
    const datasets = spec.series.map((s) => {
      const points = spec.labels.map((_, i) => s.points.find((p) => p.x === i));
      const colour = (p) => (p?.colour === undefined ? css("s" + s.colour) : engineColour(p.colour));
      return {
        label: s.name, data: points.map((p) => p?.y ?? null), maxBarThickness: 30, borderSkipped: false,
        borderWidth: s.dotted ? 1.5 : 0, borderColor: css("text"),
        backgroundColor: s.dotted ? "transparent" : points.map((p) => (p?.flag ? faded(colour(p)) : colour(p))),
      };
    });
    const swatches = spec.series.map((s) => ({
      text: s.name, pointStyle: "rect", fontColor: css("text"), strokeStyle: css("text"), lineWidth: s.dotted ? 1.5 : 0,
      fillStyle: s.dotted ? "transparent" : s.points[0].colour === undefined ? css("s" + s.colour) : engineColour(s.points[0].colour),
    }));
    return rows(spec, datasets, { stacked: true }, { display: spec.kind === "stages", onClick: null, labels: { generateLabels: () => swatches } });
  }

  function changes(spec) {
    const { points } = spec.series[0];
    const colours = points.map((p) => css(p.tone));
    return rows(spec, [
      { type: "line", label: "change", data: points.map((p) => p.y), showLine: false, pointRadius: 4, backgroundColor: colours, borderWidth: 0, clip: 8 },
      { label: "interval", data: points.map((p) => p.range ?? null), barThickness: 8, borderRadius: 4, borderSkipped: false, backgroundColor: colours.map(faded) },
    ], { bounds: "data", grace: "3%", suggestedMin: 2 * spec.bands[0][0], suggestedMax: 2 * spec.bands[0][1] }, { display: false });
  }

  const builders = { stages: bars, bars, changes };

  // Draws what is visible and not yet drawn: a closed <details> has no size to draw in.
  function draw() {
    Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, locale: "en", color: css("soft"), borderColor: css("rule") });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxHeight: 7, boxWidth: 7, padding: 14 });
    Chart.defaults.plugins.legend.align = "start";
    for (const figure of document.querySelectorAll("figure")) {
      const canvas = figure.querySelector("canvas");
      if (figure.closest("details:not([open])") || Chart.getChart(canvas)) continue;
      const spec = JSON.parse(figure.querySelector("script").textContent);
      new Chart(canvas, (builders[spec.kind] ?? lines)(spec));
    }
  }

  function redraw() {
    Object.values(Chart.instances).forEach((chart) => chart.destroy());
    draw();
  }

  document.addEventListener("toggle", draw, true);
  matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", redraw);
  draw();
})();
