// Each panel is saved with a still picture. It shows whenever the live panel is absent or has lost its kernel.
const ENDINGS = ["restarting", "autorestarting", "starting", "terminating", "dead"];
const STYLE = `
  .tc-still { flex: 1 1 auto; min-width: 0; display: table-cell; width: 100%; }
  .tc-still > button { margin: 2px 0 8px; cursor: pointer; }
  .tc-live:not(:has(.tc-panel:not(.tc-ended))), .tc-live:has(.tc-panel:not(.tc-ended)) + .tc-still {
    display: none !important;
  }`;

export function keepStillPictures(notebooks, WidgetRenderer, buttonFor) {
  document.head.append(Object.assign(document.createElement("style"), {textContent: STYLE}));

  async function addPicture(renderer, html) {
    await null; // The renderer is put in its cell only after it is asked to draw.
    let panel = renderer;
    while (panel && !notebooks.has(panel)) panel = panel.parent;
    const still = Object.assign(document.createElement("div"), {className: "tc-still", innerHTML: html});
    still.classList.add("jp-RenderedHTMLCommon");
    panel ??= notebooks.currentWidget;
    if (panel) still.prepend(buttonFor(panel));
    renderer.addClass("tc-live");
    renderer.node.parentNode?.querySelector(":scope > .tc-still")?.remove();
    renderer.node.after(still);
  }

  const renderModel = WidgetRenderer.prototype.renderModel;
  WidgetRenderer.prototype.renderModel = function (output) {
    const html = String(output.data["text/html"] ?? "");
    if (output.trusted && html.includes('<div class="tc ')) addPicture(this, html);
    return renderModel.call(this, output);
  };

  notebooks.widgetAdded.connect((_, panel) => {
    function endPanels() {
      for (const cell of panel.content.widgets) {
        cell.outputArea?.node.querySelectorAll(".tc-panel").forEach(box => box.classList.add("tc-ended"));
      }
    }
    panel.sessionContext.statusChanged.connect((_, status) => ENDINGS.includes(status) && endPanels());
    panel.sessionContext.kernelChanged.connect((_, {oldValue}) => oldValue && endPanels());
  });
}
