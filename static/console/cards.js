// The selection in a list of cards, and the cursor in a card's form.

function showSelection() {
  const form = document.getElementById("selection");
  const all = form?.querySelector("[data-select-all]");
  if (!all) return;
  const boxes = [...form.querySelectorAll("[name=card]")];
  const count = boxes.filter((box) => box.checked).length;
  form.querySelector("output").textContent = count;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-select-all]")) {
    for (const box of target.form.querySelectorAll("[name=card]")) box.checked = target.checked;
  }
  showSelection();
});
document.addEventListener("htmx:afterSettle", showSelection);
addEventListener("pageshow", showSelection);

// Enter would press the selection's first button, whatever that does.
document.addEventListener("keydown", (event) => {
  const isOnField = event.target.matches("#selection :is(input, select)");
  if (event.key === "Enter" && isOnField) event.preventDefault();
});

// Pinyin that is still being composed is not a query yet.
document.addEventListener("input", (event) => event.isComposing && event.stopPropagation(), true);
document.addEventListener("compositionend", ({ target }) => {
  target.dispatchEvent(new Event("input", { bubbles: true }));
});

document.querySelector(".card-form textarea")?.focus({ preventScroll: true });
