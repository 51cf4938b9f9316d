// A click is lost if what it began on is replaced, or moves, before it ends.

/** A release can go unseen, as when a menu opens. */
const longestPress = 5000;

let pressed: Promise<void> | undefined;
let release = () => {};

addEventListener("pointerdown", ({ button }) => {
  if (button !== 0) return;
  release();
  const press = (pressed = new Promise((resolve) => {
    const timer = setTimeout(() => release(), longestPress);
    release = () => {
      clearTimeout(timer);
      setTimeout(() => { // after the click, which comes with the release
        if (pressed === press) pressed = undefined;
        resolve();
      });
    };
  }));
}, { capture: true });
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => release(), { capture: true });

/** Waits until no click is under way. Whatever changes the page unasked does so first. */
export async function betweenClicks(): Promise<void> {
  while (pressed) await pressed;
}
