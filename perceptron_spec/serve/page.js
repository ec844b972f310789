// Carries events to the server, and puts the HTML that it sends in place. Nothing is computed here.
"use strict";

const unsent = [];
let isSending = false;
let posted = 0; // The server's number for the latest event from this page.
let handled = 0; // How many events the parts on the page take account of.
let typedIn = null; // The field with text that has not been entered yet.
let frames = null;

async function send(control) {
  const { action, target } = control.dataset;
  const last = unsent.at(-1);
  // Of the values that a drag passes while a request is out, only the newest matters.
  if (control.type === "range" && last?.action === action && last.target === target) unsent.pop();
  unsent.push({ action, target, value: control.value });
  if (isSending) return;
  isSending = true;
  showValues();
  try {
    while (unsent.length) {
      const body = JSON.stringify(unsent.shift());
      const reply = await fetch("event", { method: "POST", headers: { "Content-Type": "application/json" }, body });
      if (reply.ok) posted = await reply.json();
    }
  } catch {
    unsent.length = 0;
  }
  isSending = false;
  showValues();
}

function enter(field) {
  if (field !== typedIn) return;
  typedIn = null;
  send(field);
}

// A control takes the server's value only once that has caught up, or a slider would jump back under the hand.
function showValues() {
  const isBehind = isSending || handled < posted;
  document.body.dataset.behind = isBehind;
  if (isBehind) return;
  for (const input of document.querySelectorAll("input")) {
    if (input !== typedIn && input.value !== input.defaultValue) input.value = input.defaultValue;
  }
  for (const option of document.querySelectorAll("option[selected]")) option.selected = true;
}

// Changes `node` to be like `model`. Elements stay, so the focus, a drag and the scroll position do too.
function morphChildren(node, model) {
  const models = [...model.childNodes];
  while (node.childNodes.length > models.length) node.lastChild.remove();
  models.forEach((wanted, index) => {
    const child = node.childNodes[index];
    if (!child) node.append(wanted);
    else if (child.nodeName !== wanted.nodeName || child.nodeType !== Node.ELEMENT_NODE || child.nodeName === "svg") {
      child.replaceWith(wanted);
    } else {
      for (const name of child.getAttributeNames()) if (!wanted.hasAttribute(name)) child.removeAttribute(name);
      for (const { name, value } of wanted.attributes) {
        if (child.getAttribute(name) !== value) child.setAttribute(name, value);
      }
      morphChildren(child, wanted);
    }
  });
}

// A browser keeps few connections to one server, so a hidden tab gives up its own.
function listen() {
  frames?.close();
  if (document.hidden) return;
  frames = new EventSource("frames");
  frames.onopen = () => (posted = 0);
  frames.onerror = () => document.body.classList.add("stopped");
  frames.onmessage = (message) => {
    const frame = JSON.parse(message.data);
    for (const [id, html] of Object.entries(frame.parts)) {
      const template = document.createElement("template");
      template.innerHTML = html;
      morphChildren(document.getElementById(id), template.content);
    }
    handled = frame.handled;
    document.body.classList.remove("stopped");
    showValues();
  };
}

document.addEventListener("input", ({ target }) => {
  if (target.type === "text") typedIn = target;
  else send(target);
});
document.addEventListener("keydown", ({ target, key, isComposing }) => {
  if (key === "Enter" && !isComposing) enter(target);
  if (key === "Escape" && target === typedIn) {
    typedIn = null;
    showValues();
  }
});
document.addEventListener("focusout", ({ target }) => enter(target));
document.addEventListener("click", ({ target }) => {
  if (target.matches("button:not([aria-disabled=true])")) send(target);
});
document.addEventListener("visibilitychange", listen);
listen();
