// Updates the parts of the page that changed. A reload would reset scrolling and selection.
(() => {
  "use strict";

  const stale = document.getElementById("stale");
  let updated = new Date();

  function update(part, fresh) {
    const selection = getSelection();
    if (part.innerHTML === fresh.innerHTML || (!selection.isCollapsed && selection.containsNode(part, true))) return;
    const scrollers = () => [...part.querySelectorAll("pre, .scroll")];
    const positions = scrollers().map((e) => [e.scrollLeft, e.scrollTop]);
    part.replaceChildren(...fresh.childNodes);
    scrollers().forEach((e, i) => e.scrollTo(...(positions[i] ?? [0, 0])));
  }

  async function refresh() {
    try {
      // The address is rebuilt because fetch refuses one with a password.
      const response = await fetch(location.origin + location.pathname, { cache: "no-store", signal: AbortSignal.timeout(10000) });
      if (!response.ok) throw new Error(response.statusText);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const part of document.querySelectorAll("main > [id]:not(#stale)")) update(part, fresh.getElementById(part.id));
      document.title = fresh.title;
      updated = new Date();
      stale.hidden = true;
    } catch {
      stale.querySelector("time").textContent = updated.toLocaleTimeString();
      stale.hidden = false;
      document.title = "No answer · cepbench serve";
    }
    setTimeout(refresh, 5000);
  }

  setTimeout(refresh, 5000);
})();
