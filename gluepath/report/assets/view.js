// The 3D view: the surface, the bond line, the passes and the nozzle's directions.

const themeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// Draws on a canvas in CSS pixels, as sharply as the screen allows.
class Pen {
  constructor(canvas) {
    [this.width, this.height] = [Math.max(1, canvas.clientWidth), Math.max(1, canvas.clientHeight)];
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(this.context, { font: "13px system-ui, sans-serif", textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  }

  // A null among the points leaves a gap.
  line(points, colour, width = 1) {
    this.context.beginPath();
    points.forEach((point, i) => point && this.context[points[i - 1] ? "lineTo" : "moveTo"](point[0], point[1]));
    Object.assign(this.context, { strokeStyle: colour, lineWidth: width }).stroke();
  }

  // A ring if it has a width.
  dot([x, y], radius, colour, width = 0) {
    this.context.beginPath();
    this.context.arc(x, y, radius, 0, 2 * Math.PI);
    Object.assign(this.context, { fillStyle: colour, strokeStyle: colour, lineWidth: width })[width ? "stroke" : "fill"]();
  }

  text(words, [x, y], colour) {
    Object.assign(this.context, { fillStyle: colour }).fillText(words, x, y);
  }
}

class View {
  constructor(canvas, scene, onPick) {
    Object.assign(this, { canvas, scene, surface: new Surface(scene.mesh), chosen: null });
    let dragged = 0;
    canvas.onpointerdown = (event) => {
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ buttons, shiftKey, movementX, movementY }) => {
      if (!buttons) return;
      dragged += Math.hypot(movementX, movementY);
      if (shiftKey || buttons !== 1) {
        this.shift = [this.shift[0] + movementX, this.shift[1] + movementY];
      } else {
        this.turn += movementX / 150;
        this.tilt = Math.min(Math.PI, Math.max(0, this.tilt - movementY / 150));
      }
      this.redraw();
    };
    canvas.onclick = ({ offsetX, offsetY }) => {
      const distances = scene.sections.map(({ target }) => this.project(target)).map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
      const least = Math.min(...distances);
      if (dragged < 4 && least < 30) onPick(distances.indexOf(least));
    };
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const factor = Math.min(30, Math.max(0.5, this.zoom * 1.15 ** -Math.sign(event.deltaY))) / this.zoom;
      const pointer = [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2];
      this.shift = this.shift.map((shift, axis) => pointer[axis] + (shift - pointer[axis]) * factor);
      this.zoom *= factor;
      this.redraw();
    }, { passive: false });
    canvas.oncontextmenu = () => false;
    canvas.ondblclick = () => this.reset();
    this.reset();
  }

  reset() {
    const [x, y] = this.scene.right;
    Object.assign(this, { turn: 0.4 - Math.atan2(y, x), tilt: 1.05, zoom: 1, shift: [0, 0] });
    this.redraw();
  }

  // A direction in the scan, as [right, down, towards the viewer].
  turned([x, y, z]) {
    const away = x * Math.sin(this.turn) + y * Math.cos(this.turn);
    return [
      x * Math.cos(this.turn) - y * Math.sin(this.turn),
      -away * Math.cos(this.tilt) - z * Math.sin(this.tilt),
      z * Math.cos(this.tilt) - away * Math.sin(this.tilt),
    ];
  }

  project(point) {
    const [x, y, nearness] = this.turned(point.map((value, axis) => (value - this.scene.centre[axis]) * this.scale));
    return [x + this.pen.width / 2 + this.shift[0], y + this.pen.height / 2 + this.shift[1], nearness];
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { scene } = this;
    const pen = (this.pen = new Pen(this.canvas));
    const [length, breadth, height] = scene.size;
    this.scale = this.zoom * Math.min(1.05 * pen.width / Math.hypot(length, breadth), pen.height / (0.2 * length + 0.5 * breadth + height + 20));
    const project = (point) => this.project(point);
    const layer = Object.assign(document.createElement("canvas"), { width: pen.width, height: pen.height });
    layer.getContext("2d").putImageData(this.surface.draw(project, pen.width, pen.height), 0, 0);
    pen.context.drawImage(layer, 0, 0);

    const [start, nozzle] = ["start", "nozzle"].map(themeColour);
    this.trace([...scene.line.points, ...scene.line.points.slice(0, 1)], scene.line.colour, 2);
    for (const { route, tips, colour } of scene.passes) {
      this.trace(route, colour, 2);
      tips.forEach((tip, i) => {
        this.trace([route[i], tip], i ? nozzle : start, i ? 1 : 3);
        pen.dot(project(tip), 2, i ? nozzle : start);
        if (!this.hidden(project(route[i]))) pen.dot(project(route[i]), 3.5, i ? colour : start);
      });
    }
    for (const place of scene.trouble) pen.dot(project(place), 26, themeColour("refused"), 3);
    if (this.chosen) {
      const { ends: [from, to], z, target } = this.chosen;
      const along = (axis, i) => from[axis] + (to[axis] - from[axis]) * i / (z.length - 1);
      pen.line(z.map((level, i) => level === null ? null : project([along(0, i), along(1, i), level])), themeColour("text"), 2);
      pen.dot(project(target), 8, themeColour("text"), 2);
    }
    [..."xyz"].forEach((name, axis) => {
      const [x, y] = this.turned([0, 1, 2].map((other) => Number(other === axis)));
      const reach = (pixels) => [50 + pixels * x, pen.height - 50 + pixels * y];
      pen.line([reach(0), reach(28)], themeColour("faint"), 1.5);
      pen.text(name, reach(38), themeColour("faint"));
    });
  }

  hidden(place) {
    return this.surface.hides(place, 2.5 * this.scale);
  }

  // A line in 3D, faint where the surface is in front of it.
  trace(points, colour, width) {
    const places = points.flatMap((point, i) => {
      const next = points[i + 1] ?? point;
      const count = Math.min(200, Math.ceil(Math.hypot(...next.map((value, axis) => value - point[axis]))) || 1);
      return Array.from({ length: count }, (_, step) => this.project(point.map((value, axis) => value + (next[axis] - value) * step / count)));
    });
    this.pen.context.globalAlpha = 0.3;
    this.pen.line(places, colour, width);
    this.pen.context.globalAlpha = 1;
    this.pen.line(places.map((place) => this.hidden(place) ? null : place), colour, width);
  }
}
