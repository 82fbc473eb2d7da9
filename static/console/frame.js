// Behaviour that every page shares.

const root = document.documentElement;

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  document.cookie = `memsea_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

async function copy(button) {
  const code = button.previousElementSibling;
  // Selecting it also serves where there is no clipboard, as over plain HTTP.
  getSelection().selectAllChildren(code);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent);
  button.dataset.label ??= button.textContent;
  button.textContent = button.dataset.copy;
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

function keepTabInView(tabs) {
  const markEdges = () => {
    tabs.classList.toggle("more-before", tabs.scrollLeft > 1);
    tabs.classList.toggle("more-after", tabs.scrollWidth - tabs.clientWidth - tabs.scrollLeft > 1);
  };
  tabs.addEventListener("scroll", markEdges);
  // Not scrollIntoView, which would also move the page and where the Tab key starts.
  new ResizeObserver(() => {
    const bar = tabs.getBoundingClientRect();
    const tab = tabs.querySelector('[aria-current="page"]')?.getBoundingClientRect();
    if (tab) tabs.scrollLeft += (tab.left + tab.right - bar.left - bar.right) / 2;
    markEdges();
  }).observe(tabs);
}

document.querySelectorAll(".tabs").forEach(keepTabInView);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-switch-theme]")) switchTheme();
  if (button?.matches("[data-copy]")) copy(button);
  if (button?.matches(".menu-button")) button.ariaExpanded = button.ariaExpanded !== "true";
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form) {
    event.preventDefault();
    event.target.form.querySelector("button.primary:not(.danger)")?.click();
  }
  const isTyping = event.target.closest("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else control.click();
});

const failure = document.getElementById("request-failed");
document.addEventListener("htmx:beforeRequest", () => (failure.hidden = true));
const usualFailure = failure.textContent;
for (const name of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(name, ({ detail }) => {
    const page = new DOMParser().parseFromString(detail.xhr.responseText, "text/html");
    failure.textContent = page.getElementById("refusal")?.textContent ?? usualFailure;
    failure.hidden = false;
  });
}
