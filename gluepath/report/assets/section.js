// One cross-section, at the same scale across and up.

function drawSection(canvas, scene, { z, bond, nozzle, target, pass }) {
  const pen = new Pen(canvas);
  const [rule, faint, text] = ["rule", "faint", "text"].map(themeColour);
  const [first, last] = [scene.offsets[0], scene.offsets.at(-1)];
  const [left, bottom] = [44, pen.height - 28];
  const high = Math.max(bond[1], nozzle?.[1] ?? -Infinity) + 6;
  const inside = z.filter((level, i) => level !== null && scene.offsets[i] > 0);
  const low = Math.max(target[2] - 35, Math.min(target[2], ...inside)) - 4;
  const middle = (low + high) / 2;
  const scale = Math.min((pen.width - left - 12) / (last - first), bottom / (high - low));
  const place = ([offset, level]) => [left + (offset - first) * scale, bottom / 2 - (level - middle) * scale];
  const step = scale > 6 ? 5 : scale > 3 ? 10 : 50;

  const profile = z.map((level, i) => level === null ? null : place([scene.offsets[i], level]));
  pen.context.fillStyle = "rgb(36, 62, 92)";
  pen.context.beginPath();
  profile.forEach((to, i) => {
    const from = profile[i - 1];
    if (!from || !to) return;
    pen.context.moveTo(from[0], pen.height);
    for (const corner of [from, to, [to[0], pen.height]]) pen.context.lineTo(...corner);
  });
  pen.context.fill();
  pen.line(profile, "rgb(150, 200, 215)", 2);
  pen.context.clearRect(0, bottom, pen.width, pen.height);

  for (let offset = Math.ceil(first / step) * step; offset <= last; offset += step) {
    const [x] = place([offset, 0]);
    pen.line([[x, 0], [x, bottom]], rule, 0.7);
    pen.text(offset, [x, bottom + 14], faint);
  }
  for (let level = Math.ceil((middle - bottom / 2 / scale) / step) * step; place([0, level])[1] > 8; level += step) {
    const [, y] = place([0, level]);
    pen.line([[left, y], [pen.width, y]], rule, 0.7);
    pen.text(level, [left / 2, y], faint);
  }
  pen.text("outside", [left + 30, 14], faint);
  pen.text("inside", [pen.width - 34, 14], faint);

  const mark = (name, point, colour, [across, down]) => {
    const [x, y] = place(point);
    pen.dot([x, y], 5, colour);
    pen.text(name, [x + across, y + down], colour);
  };
  if (nozzle) {
    pen.line([place(nozzle), place([0, target[2]])], text, 1.5);
    mark("nozzle", nozzle, text, [0, -15]);
    mark("target", [0, target[2]], scene.passes[pass].colour, [30, -13]);
  }
  mark(scene.line.name, bond, scene.line.colour, [-22, -16]);
}
