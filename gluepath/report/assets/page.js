// Ties each sole's 3D view, slider and cross-section together.

function describe({ name, target, tip, angles }) {
  const row = (label, values) => `\n${label.padEnd(12)}${values.map((value) => value.toFixed(2).padStart(9)).join("")}`;
  return name + (tip ? row("tip x y z", tip) + row("a b c", angles) + row("target", target) : row("x y z", target));
}

for (const viewer of document.querySelectorAll(".viewer")) {
  const find = (selector) => viewer.querySelector(selector);
  const scene = JSON.parse(find("script").textContent);
  const slider = find("input");
  const view = new View(find(".view"), scene, choose);

  function choose(place) {
    view.chosen = scene.sections[place];
    view.redraw();
    if (!view.chosen) return;
    slider.value = place;
    drawSection(find(".section"), scene, view.chosen);
    find("output").textContent = describe(view.chosen);
  }

  // A refused sole opens on the cut nearest its trouble.
  const [trouble] = scene.trouble;
  const distances = scene.sections.map(({ target }) => trouble ? Math.hypot(target[0] - trouble[0], target[1] - trouble[1]) : 0);
  find(".cut").hidden = !distances.length;
  slider.max = distances.length - 1;
  slider.value = distances.indexOf(Math.min(...distances));
  slider.oninput = () => choose(slider.valueAsNumber);
  new ResizeObserver(slider.oninput).observe(find(".view"));
}
