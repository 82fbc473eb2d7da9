// Keeps one pair current, and gives its buttons their keys, which frame.js then presses.

const pairs = [...document.querySelectorAll(".pair")];
let current;

function makeCurrent(pair) {
  current = pair;
  for (const each of pairs) {
    each.classList.toggle("current", each === pair);
    for (const key of each.querySelectorAll(".choices kbd")) {
      key.parentElement.ariaKeyShortcuts = each === pair ? key.textContent : null;
    }
  }
}

function isInView(pair) {
  const { top, bottom } = pair.querySelector(".sides").getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function move(step) {
  const next = pairs[pairs.indexOf(current) + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
  return next;
}

makeCurrent(document.querySelector(".pair[autofocus]") ?? pairs[0]);

document.addEventListener("focusin", ({ target }) => {
  makeCurrent(target.closest(".pair") ?? current);
});

// Until the next page arrives, a further key would act on what this one still shows.
document.addEventListener("submit", () => {
  for (const each of document.querySelectorAll("[aria-keyshortcuts]")) each.ariaKeyShortcuts = null;
});

// A key must not decide a pair that has been scrolled out of sight.
addEventListener("scroll", () => {
  if (current && !isInView(current)) makeCurrent(pairs.find(isInView) ?? current);
});

document.addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  if (move(step) || event.repeat) return;
  document.querySelector(`.paging [rel=${step > 0 ? "next" : "prev"}]`)?.click();
});
