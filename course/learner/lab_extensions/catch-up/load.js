// What JupyterLab asks of a prebuilt extension, written out so that this one needs no build.
(() => {
  const NARROW = 1250;
  const here = document.currentScript.src;
  const beside = name => new URL(name, here);
  let packages;
  const use = async name => (await Object.values(packages[name])[0].get())();

  async function plugin() {
    const [{catchUpButton}, {keepStillPictures}, words, notebook, apputils, widgets] = await Promise.all([
      import(beside("catch_up.js")),
      import(beside("still_pictures.js")),
      fetch(beside("words.json")).then(response => response.json()),
      ...["@jupyterlab/notebook", "@jupyterlab/apputils", "@jupyter-widgets/jupyterlab-manager"].map(use),
    ]);
    return {
      id: "catch-up:plugin",
      autoStart: true,
      requires: [notebook.INotebookTracker],
      activate(app, notebooks) {
        const offer = catchUpButton(notebooks, {...notebook, ...apputils}, words);
        keepStillPictures(notebooks, widgets.WidgetRenderer, offer);
        // Beside the file browser, a narrow window has no room for a lesson's lines of code.
        if (window.innerWidth < NARROW) app.restored.then(() => app.shell.collapseLeft());
      },
    };
  }

  (window._JUPYTERLAB ??= {})["catch-up"] = {
    init: shared => { packages = shared; },
    get: () => plugin().then(made => () => ({__esModule: true, default: made})),
  };
})();
