// Conveniences for every page. Reading works without them.

// The clipboard API is missing on plain HTTP, where an intranet's server may well be.
async function copy(block) {
  if (navigator.clipboard) {
    try {
      await navigator.clipboard.writeText(block.textContent.trimEnd());
      return true;
    } catch {
      // The older way may still be allowed.
    }
  }
  getSelection().selectAllChildren(block);
  return document.execCommand("copy");
}

function addCopyButton(command) {
  const button = document.getElementById("copy-button").content.firstElementChild.cloneNode(true);
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const copied = await copy(command.querySelector("pre"));
    button.textContent = copied ? button.dataset.done : button.dataset.failed;
    setTimeout(() => (button.textContent = label), 2000);
  });
  command.prepend(button);
}

// Typing "RTX 3060" must not submit on the way to "RTX 3060 Ti"; only a pick from the list does.
function submitOnPick(input) {
  input.addEventListener("input", (event) => {
    const picked = !event.inputType || event.inputType === "insertReplacementText";
    if (picked && [...input.list.options].some((option) => option.value === input.value)) {
      // A search that is half typed would be looked up as a name.
      const search = input.form.elements.q;
      if (search) search.value = search.defaultValue;
      input.form.requestSubmit();
    }
  });
}

// Keeps empty fields out of an address that people share.
function omitEmptyFields(form) {
  form.addEventListener("formdata", ({ formData }) => {
    for (const [name, value] of [...formData]) {
      if (!value) formData.delete(name);
    }
  });
}

// Each filter loads a new page, which should open where the last one was left.
function keepPlace(form) {
  const place = sessionStorage.getItem("scroll");
  sessionStorage.removeItem("scroll");
  if (place) scrollTo(0, Number(place));
  form.addEventListener("click", ({ target }) => {
    if (target.closest("a[href]")) sessionStorage.setItem("scroll", scrollY);
  });
}

document.querySelectorAll(".command").forEach(addCopyButton);
document.querySelectorAll("[data-submit-on-pick]").forEach(submitOnPick);
document.querySelectorAll("#filters").forEach(omitEmptyFields);
document.querySelectorAll("#filters").forEach(keepPlace);
