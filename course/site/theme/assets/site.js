// Draws the pictures in the reader's theme, and lets the keyboard reach whatever scrolls.
(() => {
  const DARK_COLOURS = { // Mermaid's own greys have too little contrast.
    mainBkg: "#1d2440", nodeBorder: "#8fb0ff", border1: "#8fb0ff", actorBkg: "#1d2440", actorBorder: "#8fb0ff",
    edgeLabelBackground: "#23262e", labelBackground: "#23262e", clusterBkg: "#16181f",
    noteBkgColor: "#3a341c", noteTextColor: "#f1ecd6",
  };

  // As much of a bundler's run time as Mermaid's chunks use. mermaid.py says where they come from.
  async function loadMermaid({first, entry, aliases}) {
    const folder = document.getElementById("mermaid-index").src;
    const definitions = {}, modules = {}, chunks = {};
    self.rspackChunk_jupyterlab_application_top = {push: ([, added]) => Object.assign(definitions, added)};
    function require(id) {
      id = aliases[id] ?? id;
      if (!modules[id]) {
        const module = (modules[id] = {id, exports: {}});
        definitions[id]?.call(module.exports, module, module.exports, require);
      }
      return modules[id].exports;
    }
    require.g = globalThis;
    require.hmd = require.nmd = module => module;
    require.r = exports => Object.defineProperty(exports, "__esModule", {value: true});
    require.d = (exports, getters, values) => {
      for (const name in getters) Object.defineProperty(exports, name, {enumerable: true, get: getters[name]});
      Object.assign(exports, values);
    };
    require.n = exports => {
      const value = exports?.__esModule ? exports.default : exports;
      return Object.assign(() => value, {a: value});
    };
    require.t = id => ({...require(id), default: require(id)});
    require.e = id => (chunks[id] ??= new Promise((onload, onerror) => {
      const src = new URL(`${id}.js`, folder);
      document.head.append(Object.assign(document.createElement("script"), {src, onload, onerror}));
    }));
    await Promise.all(first.map(require.e));
    return require(entry).default;
  }

  async function keepDrawn(pictures) {
    const sources = pictures.map(picture => picture.textContent);
    const mermaid = await loadMermaid(window.mermaidIndex);
    let drawnIn, count = 0, hasMoved = false;
    for (const kind of ["wheel", "touchmove", "keydown", "mousedown"]) addEventListener(kind, () => (hasMoved = true));

    async function draw() {
      const theme = document.body.dataset.mdColorScheme === "slate" ? "dark" : "default";
      if (theme === drawnIn) return;
      drawnIn = theme;
      const {fontFamily} = getComputedStyle(document.body);
      mermaid.initialize({
        theme, fontFamily, themeVariables: theme === "dark" ? DARK_COLOURS : {},
        startOnLoad: false, securityLevel: "strict", suppressErrorRendering: true,
      });
      for (const [place, picture] of pictures.entries()) {
        try {
          picture.innerHTML = (await mermaid.render(`picture-${count++}`, sources[place])).svg;
          picture.dataset.drawn = theme;
        } catch (error) {
          picture.classList.add("undrawn"); // Its text stays.
          console.error(error);
        }
      }
      if (!hasMoved) document.querySelector(":target")?.scrollIntoView(); // The pictures have pushed it away.
    }

    let drawing = draw();
    new MutationObserver(() => (drawing = drawing.then(draw)))
      .observe(document.body, {attributeFilter: ["data-md-color-scheme"]});
  }

  const pictures = [...document.querySelectorAll(".picture")];
  if (pictures.length) keepDrawn(pictures);

  // The theme's search has faint small print, and names a result by its title alone, which hinders voice control.
  function mendSearch(search) {
    const style = new CSSStyleSheet();
    style.replaceSync("menu, menu li, [role=status] { color: var(--md-default-fg-color--light) !important; }");
    search.adoptedStyleSheets.push(style);
    new MutationObserver(() => {
      search.querySelectorAll("[role=option]").forEach(result => result.removeAttribute("aria-labelledby"));
    }).observe(search, {childList: true, subtree: true});
  }

  const resized = new ResizeObserver(entries => {
    for (const {target} of entries) {
      if (target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight) target.tabIndex = 0;
    }
  });
  addEventListener("DOMContentLoaded", () => { // The theme has now added its own parts.
    document.querySelectorAll(".tc, .tc pre, .printed, pre > code, .md-typeset__scrollwrap")
      .forEach(box => resized.observe(box));
    for (const {shadowRoot} of document.body.children) if (shadowRoot) mendSearch(shadowRoot);
  });
})();
