// What a page does apart from drawing its charts.
(() => {
  "use strict";

  // Paper has no closed sections and no dark theme.
  let opened = [];
  addEventListener("beforeprint", () => {
    opened.push(...document.querySelectorAll("details:not([open])"));
    opened.forEach((details) => { details.open = true; });
    document.documentElement.classList.add("printing");
    redrawCharts();
  });
  addEventListener("afterprint", () => {
    opened.forEach((details) => { details.open = false; });
    opened = [];
    document.documentElement.classList.remove("printing");
    redrawCharts();
  });

  // The history keeps the runs chosen for a comparison in its address and its links.
  document.querySelector("#compare")?.addEventListener("change", ({ target: { name, value } }) => {
    const chosen = (address) => {
      const url = new URL(address);
      url.searchParams.set(name, value);
      return url;
    };
    history.replaceState(null, "", chosen(location.href));
    document.querySelectorAll("a[data-keeps]").forEach((link) => { link.href = chosen(link.href); });
    document.querySelector(`[role=search] [name=${name}]`).value = value;
  });
})();
