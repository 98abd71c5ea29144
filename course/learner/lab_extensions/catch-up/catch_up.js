// The Catch up button: runs a notebook from its top to where the learner stopped.
const INTERRUPTIONS = ["KeyboardInterrupt", "CancelledError"];
const running = new WeakSet();

const sourceOf = cell => cell.model.sharedModel.getSource();
const codeOf = cells => cells.filter(cell => cell.model.type === "code");
const errorOf = cell => cell.model.outputs.toJSON().find(output => output.output_type === "error")?.ename;
const wasInterrupted = cell => INTERRUPTIONS.includes(errorOf(cell));

// Down to the last cell that has ever run, or to the selected one.
function cellsToRun(notebook) {
  const code = codeOf(notebook.widgets);
  const above = codeOf(notebook.widgets.slice(0, notebook.activeCellIndex)).length;
  const ran = code.findLastIndex(cell => cell.model.executionCount !== null) + 1;
  return code.slice(0, Math.max(above, ran, 1));
}

// Anything but a plain no counts as yes.
async function mayCostMoney(kernel, cells) {
  const code = JSON.stringify(cells.map(sourceOf).join("\n"));
  const cost = `__import__("importlib").import_module("course.learner.spending").may_cost_money(${code})`;
  const reply = await kernel.requestExecute({code: "pass", store_history: false, user_expressions: {cost}}).done;
  return reply.content.user_expressions?.cost?.data?.["text/plain"] !== "False";
}

async function catchUp(panel, {NotebookActions, Dialog, Notification, showDialog}, words) {
  const {content: notebook, sessionContext: session} = panel;
  const cells = cellsToRun(notebook);
  const agrees = async (body, no, yes) => {
    const buttons = [Dialog.cancelButton({label: no}), Dialog.warnButton({label: yes})];
    return (await showDialog({title: words.label, body, buttons, defaultButton: 0})).button.accept;
  };
  const select = cell => notebook.scrollToItem((notebook.activeCellIndex = notebook.widgets.indexOf(cell)));

  await session.ready;
  if (!session.session?.kernel) await session.changeKernel({name: session.specsManager.specs.default});
  const mustAsk = await mayCostMoney(session.session.kernel, cells);
  if (mustAsk && !(await agrees(words.cost, words.cancel, words.spend))) return;

  const failed = [];
  // One at a time, since a kernel drops the cells that are waiting behind one that fails.
  for (const cell of cells) {
    if (cell.isDisposed) continue;
    if (wasInterrupted(cell)) {
      select(cell);
      if (!(await agrees(words.interrupted, words.skip, words.retry))) continue;
    }
    const passed = await NotebookActions.runCells(notebook, [cell], session);
    if (panel.isDisposed) return;
    if (passed || cell.isDisposed) continue;
    if (wasInterrupted(cell) || cell.model.executionCount === null) return; // With no count, the kernel has ended.
    failed.push(`[${cell.model.executionCount}]`);
  }
  select(cells.at(-1));
  if (failed.length) Notification.warning(`${words.failed} ${failed.join(", ")}`, {autoClose: 15000});
  else Notification.success(words.done, {autoClose: 5000});
}

// Puts one in each notebook's toolbar. Returns a function that makes another, for a still picture.
export function catchUpButton(notebooks, lab, allWords) {
  function wordsOf(panel) {
    const code = [...panel.model.cells].map(cell => cell.sharedModel.getSource()).join("\n");
    return allWords[code.match(/^[\w.]*set_language\(\s*["'](\w+)/m)?.[1]] ?? allWords.en;
  }

  async function press(panel) {
    if (running.has(panel)) return;
    running.add(panel);
    await catchUp(panel, lab, wordsOf(panel)).finally(() => running.delete(panel));
  }

  notebooks.widgetAdded.connect(async (_, panel) => {
    await panel.context.ready;
    const {label, about} = wordsOf(panel);
    const button = new lab.ToolbarButton({label, tooltip: about, onClick: () => press(panel)});
    panel.toolbar.insertAfter("restart-and-run", "catch-up", button) || panel.toolbar.addItem("catch-up", button);
  });

  return panel => {
    const {label, about} = wordsOf(panel);
    const className = "jp-mod-styled jp-mod-accept";
    return Object.assign(document.createElement("button"), {
      textContent: label, title: about, className, onclick: () => press(panel),
    });
  };
}
