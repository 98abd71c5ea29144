// Everything from the server is shown with textContent, since a model or a user wrote it.
const SPANISH = {
  "New conversation": "Nueva conversación", "Sign out": "Salir", "Your token": "Tu token", "Sign in": "Entrar",
  "Waiting for your decision": "Esperan tu decisión", "Message": "Mensaje", "Send": "Enviar",
  "Approve": "Aprobar", "Reject": "Rechazar", "Withdraw": "Retirar", "Uses": "Usa",
  "Waiting for a supervisor:": "Esperando a un supervisor:", "Nothing is waiting.": "No hay nada pendiente.",
  "This reply is not finished. If nothing more comes, send a message to go on.":
    "Esta respuesta no ha terminado. Si no llega nada más, envía un mensaje para continuar.",
  "Something went wrong. You can send another message.": "Algo ha fallado. Puedes enviar otro mensaje.",
  "The server cannot be reached.": "No se puede conectar con el servidor.",
  "It had already been decided the other way.": "Ya se había decidido lo contrario.",
  "That token is not valid.": "Ese token no es válido.",
  "A request in this conversation is waiting for approval.": "Una petición de esta conversación espera aprobación.",
  "The agent is still working in this conversation.": "El agente sigue trabajando en esta conversación.",
};
const REFRESH_MILLISECONDS = 1500;
const UNREACHABLE = "The server cannot be reached.";
const WAITING = "A request in this conversation is waiting for approval.";
const WORKING = "The agent is still working in this conversation.";
if (navigator.language.startsWith("es")) document.documentElement.lang = "es";
const words = (text) => (document.documentElement.lang === "es" && SPANISH[text]) || text;
const $ = (selector) => document.querySelector(selector);
const complain = (text) => { $("#problem").textContent = words(text); };
const threadName = () => localStorage.getItem(`thread ${me.user}`) ?? "first";
const threadPath = () => `threads/${threadName()}`;
const drawn = new Map();
let me, isSending = false, latestRefresh = 0;

async function ask(path, body) {
  const headers = { Authorization: `Bearer ${encodeURI(sessionStorage.token)}`, "Content-Type": "application/json" };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })
    .catch(() => { throw new Error(UNREACHABLE); });
  if (response.status === 401) showAs(undefined);
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

function element(tag, className, textContent, ...children) {
  const made = Object.assign(document.createElement(tag), { className, textContent });
  made.append(...children);
  return made;
}

// Only when something changed, so that a button is not replaced in the middle of a click.
function draw(selector, data, elements) {
  if (drawn.get(selector) === JSON.stringify(data)) return false;
  $(selector).replaceChildren(...elements);
  drawn.set(selector, JSON.stringify(data));
  return true;
}

function pauseCard(label, request, verdicts) {
  const buttons = Object.entries(verdicts).map(([name, verdict]) => {
    const button = element("button", "", words(name));
    button.onclick = async (click) => {
      if (click.detail > 1) return; // The second half of a double click may land on the next request.
      buttons.forEach((one) => { one.disabled = true; });
      try {
        const answer = await (await ask("approvals", { ...request, args: undefined, verdict })).json();
        complain(answer.verdict === verdict ? "" : "It had already been decided the other way.");
      } catch (error) { complain(error.message); }
      buttons.forEach((one) => { one.disabled = false; });
      await refresh();
    };
    return button;
  });
  return element("div", "pause", `${label} ${request.name} ${JSON.stringify(request.args)}\n`, ...buttons);
}

const callNote = (name) => element("p", "note", `${words("Uses")} ${name}`);

async function refresh() {
  if (!me || isSending) return;
  const mine = ++latestRefresh;
  try {
    const thread = await (await ask(threadPath())).json();
    const names = [...new Set([...await (await ask("threads")).json(), threadName()])];
    const all = me.supervises ? await (await ask("approvals")).json() : [];
    if (isSending || mine !== latestRefresh) return;
    const cutOff = "This reply is not finished. If nothing more comes, send a message to go on.";
    draw("#threads", [names, threadName()], names.map((name) => new Option(name, name, false, name === threadName())));
    const hasChanged = draw("#transcript", thread, [
      ...thread.messages.flatMap((m) => [...(m.text ? [element("p", m.from, m.text)] : []), ...m.calls.map(callNote)]),
      ...thread.waiting.map((one) => pauseCard(words("Waiting for a supervisor:"), one, { Withdraw: "reject" })),
      ...(thread.unfinished ? [element("p", "note", words(cutOff))] : []),
    ]);
    if (hasChanged) $("#say").scrollIntoView({ block: "nearest" });
    const others = all.filter((one) => one.user !== me.user);
    const cards = others.map((one) => pauseCard(`${one.user}:`, one, { Approve: "approve", Reject: "reject" }));
    draw("#approvals", others, cards.length ? cards : [element("p", "note", words("Nothing is waiting."))]);
    const past = [UNREACHABLE, ...(thread.waiting.length ? [] : [WAITING]), ...(thread.unfinished ? [] : [WORKING])];
    if (past.map(words).includes($("#problem").textContent)) complain("");
  } catch (error) { complain(error.message); }
}

async function* eventsIn(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5)));
  }
}

async function send(text) {
  const response = await ask(`${threadPath()}/messages`, { text });
  $("#text").value = ""; // Only now, so that a refused message is not lost.
  const transcript = $("#transcript");
  transcript.append(element("p", "human", text));
  for await (const event of eventsIn(response)) {
    if (event.type === "token") {
      if (transcript.lastChild.className !== "ai") transcript.append(element("p", "ai", ""));
      transcript.lastChild.textContent += event.text;
    }
    if (event.type === "call") transcript.append(callNote(event.name));
    if (event.type === "error") complain("Something went wrong. You can send another message.");
    $("#say").scrollIntoView({ block: "nearest" });
  }
}

function showAs(user) {
  me = user;
  $("#who").textContent = me ? `${me.user} (${me.role})` : "";
  $("#sign-in").hidden = Boolean(me);
  $("main").hidden = $("#threads").hidden = $("#new").hidden = $("#leave").hidden = !me;
  $("#desk").hidden = !me?.supervises;
  $(me ? "#text" : "#token").focus();
}

async function signIn(token) {
  sessionStorage.token = token.trim();
  complain("");
  try { showAs(await (await ask("me")).json()); } catch (error) { showAs(undefined); complain(error.message); }
  await refresh();
}

$("#say").onsubmit = async (event) => {
  event.preventDefault();
  if (isSending || !$("#text").value.trim()) return;
  $("#send").disabled = $("#new").disabled = $("#threads").disabled = isSending = true;
  complain("");
  await send($("#text").value).catch((error) => complain(error instanceof TypeError ? UNREACHABLE : error.message));
  $("#send").disabled = $("#new").disabled = $("#threads").disabled = isSending = false;
  drawn.clear();
  await refresh();
};
$("#sign-in").onsubmit = (event) => { event.preventDefault(); signIn($("#token").value); };
$("#leave").onclick = () => { sessionStorage.clear(); location.reload(); };
function openThread(name) { localStorage.setItem(`thread ${me.user}`, name); complain(""); refresh(); }
$("#threads").onchange = () => openThread($("#threads").value);
$("#new").onclick = () => openThread(new Date().toLocaleString("sv").replace(" ", "_").replaceAll(":", "."));
for (const one of document.querySelectorAll("[data-words]")) one.textContent = words(one.textContent);

// A link may carry a token after its #, which a browser never sends to a server.
const token = location.hash.slice(1) || sessionStorage.token;
history.replaceState(null, "", location.pathname);
if (token) signIn(token); else showAs(undefined);
setInterval(refresh, REFRESH_MILLISECONDS);
