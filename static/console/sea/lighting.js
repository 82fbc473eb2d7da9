// Search and the buttons for kinds light some cards up, and dim the rest.

import { listCards, part, root, say } from "./panels.js";
import { inView } from "./shapes.js";

const TYPING_PAUSE_MS = 180;

export function lightOnRequest(stage) {
  const { sea, camera } = stage;
  const input = part("[type=search]");
  const status = part(".sea-matches p");
  let keys = null;
  let kind = null;
  let pause = 0;
  let searching = null;

  function light() {
    const found = keys?.map((key) => sea.byKey.get(key)).filter(Boolean);
    const lit = (found ?? sea.cards).filter((card) => !kind || card.kind.name === kind);
    sea.lit = found || kind ? new Set(lit) : null;
    const others = found ? keys.length - found.length : 0;
    status.textContent = found ? say(others ? "unsampled" : "matches", { matches: lit.length, others }) : "";
    listCards(part(".sea-matches ol"), found ? lit : [], stage);
    if (found && lit.length && !inView(lit[0], camera, 0)) camera.glideTo(camera.around(lit));
    stage.redraw();
  }

  async function search() {
    clearTimeout(pause);
    searching?.abort();
    const { signal } = (searching = new AbortController());
    const query = input.value.trim() && `?${new URLSearchParams({ q: input.value })}`;
    history.replaceState(null, "", location.pathname + query);
    keys = null;
    try {
      if (query) ({ keys } = await (await fetch(root.dataset.matchesUrl + query, { signal })).json());
      light();
    } catch {
      if (signal.aborted) return;
      light();
      status.textContent = say("searchFailed");
    }
  }

  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(search, TYPING_PAUSE_MS);
  });
  input.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await search();
    if (sea.lit?.size) camera.glideTo(camera.around([...sea.lit]));
  });
  part(".sea-kinds").addEventListener("click", ({ target, currentTarget }) => {
    const pressed = target.closest("button");
    if (!pressed) return;
    kind = kind === pressed.value ? null : pressed.value;
    for (const button of currentTarget.children) button.ariaPressed = button.value === kind;
    light();
  });
  if (input.value) search();
}
