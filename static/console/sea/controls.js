// Mouse, touch and keyboard on the canvas.

const CLICK_SLACK = 5;
const KEY_STEP = 70;
export const ZOOM_STEP = 1.4;

export function followPointers(stage, { open }) {
  const { canvas, camera } = stage;
  const pointers = new Map();
  let press = null;

  const pointOf = (event) => ({ x: event.offsetX, y: event.offsetY });
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !stage.sea) return;
    const [point, isTouch] = [pointOf(event), event.pointerType === "touch"];
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, point);
    const node = stage.nodeAt(point, isTouch ? 14 : 4);
    // A finger covers many cards, so it pans unless its card was tapped before.
    const held = !isTouch || node === stage.focus ? node : null;
    press = pointers.size === 1 ? { start: point, node, held, isDrag: false } : { isDrag: true };
  });

  canvas.addEventListener("pointermove", (event) => {
    const [point, last] = [pointOf(event), pointers.get(event.pointerId)];
    if (!last) {
      stage.setFocus(stage.nodeAt(point, 4));
      canvas.classList.toggle("pointing", stage.focus !== null);
      return;
    }
    press.isDrag ||= distance(point, press.start) > CLICK_SLACK;
    if (!press.isDrag) return;
    pointers.set(event.pointerId, point);
    const [right, down] = [point.x - last.x, point.y - last.y];
    const other = [...pointers.values()].find((each) => each !== point);
    if (other) {
      // Each finger's move scales about the other, which also pans when both move together.
      camera.zoom(distance(point, other) / Math.max(distance(last, other), 1), {
        x: (last.x + other.x) / 2,
        y: (last.y + other.y) / 2,
      });
      camera.pan(right / 2, down / 2);
    } else if (press.held) {
      stage.sea.move(press.held, right / camera.scale, down / camera.scale);
      stage.redraw();
    } else {
      camera.pan(right, down);
    }
  });

  canvas.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || press.isDrag) return;
    if (press.held) open(press.held, event);
    else stage.setFocus(press.node);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") stage.setFocus(null);
  });

  canvas.addEventListener(
    "wheel",
    (event) => {
      if (!stage.sea) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      // A pinch on a trackpad arrives as small turns of the wheel with Ctrl held.
      camera.zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), pointOf(event));
    },
    { passive: false },
  );
}

export function followKeys(stage, { open, showAll, step }) {
  const { canvas, camera } = stage;
  const actions = {
    arrowleft: () => camera.pan(KEY_STEP, 0),
    arrowright: () => camera.pan(-KEY_STEP, 0),
    arrowup: () => camera.pan(0, KEY_STEP),
    arrowdown: () => camera.pan(0, -KEY_STEP),
    "+": () => camera.zoom(ZOOM_STEP),
    "=": () => camera.zoom(ZOOM_STEP),
    "-": () => camera.zoom(1 / ZOOM_STEP),
    0: showAll,
    n: () => step(1),
    p: () => step(-1),
    enter: (event) => stage.focus && open(stage.focus, event),
    escape: () => stage.setFocus(null),
  };
  canvas.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || !stage.sea || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });
}
