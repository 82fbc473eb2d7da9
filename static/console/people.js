// Members and tokens.

// Makes a reload a plain GET, so that the browser does not offer to send the form again.
if (document.querySelector("[data-shown-once]")) history.replaceState(null, "", location.href);

// A second click would replace the only page that shows the secret.
for (const form of document.querySelectorAll("form[data-once]")) {
  let isSent = false;
  form.addEventListener("submit", (event) => (isSent ? event.preventDefault() : (isSent = true)));
  addEventListener("pageshow", () => (isSent = false));
}
