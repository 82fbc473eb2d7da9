// Says that an upload is over the limits before any of it is sent.

// For the form's own token and its parts' headers.
const BYTES_PER_PART = 1024;

const form = document.querySelector("form.upload");

form?.elements.uploads.addEventListener("change", ({ target }) => {
  const files = [...target.files];
  const bytes = files.reduce((sum, file) => sum + file.size + BYTES_PER_PART, BYTES_PER_PART);
  const fits = files.length <= form.dataset.maxFiles && bytes <= form.dataset.maxMegabytes * 2 ** 20;
  target.setCustomValidity(fits ? "" : form.dataset.tooLarge);
  target.reportValidity();
  document.querySelector("#outcome").replaceChildren();
});
