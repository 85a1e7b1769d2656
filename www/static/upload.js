// The upload page: a list of files, sent one at a time.
import { call } from "./api.js";

const form = document.getElementById("uploader");
const { base, keep, offline } = form.dataset;
const chooser = document.getElementById("files");
const bundleFields = document.getElementById("bundle-fields");
const sendButton = document.getElementById("send");

// Each is {file, item, asBundle}. One that is refused stays, to be tried again.
const pending = new Set();
let sending = false;

function refresh() {
  const hasBundle = [...pending].some((upload) => upload.asBundle.checked);
  bundleFields.hidden = bundleFields.disabled = !hasBundle;
  sendButton.disabled = sending || !pending.size;
}

function addFile(file) {
  const item = document.getElementById("upload-item").content.firstElementChild.cloneNode(true);
  const upload = { file, item, asBundle: item.querySelector(".as-bundle input") };
  const isWheel = /\.whl$/i.test(file.name);
  const looksLikeSdist = /^[\w.-]+-\d[\w.+!]*\.(tar\.gz|zip)$/i.test(file.name);

  item.querySelector(".filename").textContent = file.name;
  item.querySelector(".as-bundle").hidden = isWheel;
  upload.asBundle.checked = !isWheel && !looksLikeSdist;
  upload.asBundle.addEventListener("change", refresh);
  item.querySelector(".remove").addEventListener("click", () => {
    pending.delete(upload);
    item.remove();
    refresh();
  });
  document.getElementById("uploads").append(item);
  pending.add(upload);
  refresh();
}

function showState(item, state) {
  for (const badge of item.querySelectorAll("[data-state]")) {
    badge.hidden = badge.dataset.state !== state;
  }
  item.querySelector("progress").hidden = !["sending", "reading"].includes(state);
  item.querySelector(".remove").hidden = state !== "failed";
}

function addLine(item, kind, text) {
  const line = item.querySelector(`[data-line=${kind}]`).cloneNode(true);
  line.querySelector("span").textContent = text;
  line.hidden = false;
  line.classList.add("said");
  item.append(line);
}

function showFacts(item, answer) {
  for (const name of item.querySelectorAll("[data-fact]")) {
    const cell = name.nextElementSibling;
    const value = [answer[name.dataset.fact] ?? []].flat().join(", ");
    cell.textContent = Object.hasOwn(cell.dataset, value) ? cell.dataset[value] : value;
    name.hidden = cell.hidden = !value;
  }
  item.querySelector("dl").hidden = false;
}

function showPublished({ item, asBundle }, answer) {
  const link = item.querySelector(".filename");
  const language = document.documentElement.lang.split("-")[0];
  link.textContent = answer.filename;
  link.href = `${base}/${asBundle.checked ? `bundles/${answer.id}` : `builds/${answer.sha256}`}/${keep}`;
  item.querySelector(".as-bundle").hidden = true;
  showFacts(item, answer);
  for (const { level, text } of answer.advisories ?? []) {
    if (level === "unstable") addLine(item, level, text[language] ?? Object.values(text)[0]);
  }
  for (const warning of answer.warnings) addLine(item, "warning", warning);
}

function bodyOf({ file, asBundle }) {
  const body = new FormData();
  // A bundle has neither a stage nor a torch.
  const groups = asBundle.checked
    ? "#declared input:not([name='label.torch']), #bundle-fields input"
    : "#declared input, #stage";
  for (const { name, value } of form.querySelectorAll(groups)) {
    if (value.trim()) body.append(name, value.trim());
  }
  body.append("content", file);
  return body;
}

async function send(upload) {
  const { item, asBundle } = upload;
  const onProgress = (share) => {
    item.querySelector("progress").value = share;
    showState(item, share < 1 ? "sending" : "reading");
  };
  item.querySelectorAll(".said").forEach((line) => line.remove());
  asBundle.disabled = true;
  onProgress(0);
  const { ok, answer } = await call("POST", base + (asBundle.checked ? "/api/v1/bundles" : "/legacy/"), {
    token: document.getElementById("token").value,
    body: bodyOf(upload),
    offline,
    onProgress,
  });
  asBundle.disabled = false;
  if (ok) {
    showState(item, answer.stage ? "staged" : "done");
    pending.delete(upload);
    showPublished(upload, answer);
  } else {
    showState(item, "failed");
    addLine(item, "refusal", answer.detail);
  }
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  sending = true;
  refresh();
  for (const upload of pending) await send(upload);
  sending = false;
  refresh();
});

chooser.addEventListener("change", () => {
  [...chooser.files].forEach(addFile);
  chooser.value = "";
});

// The whole page takes a drop, since a near miss would make the browser open the file.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("dragging");
});
document.addEventListener("dragleave", () => form.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  form.classList.remove("dragging");
  [...event.dataTransfer.files].forEach(addFile);
});

addEventListener("beforeunload", (event) => sending && event.preventDefault());
