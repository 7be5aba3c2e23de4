"use strict";
// The scanned surface, drawn without WebGL: cell PCs and remote desktops often have none.

const fromBase64 = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

class Surface {
  constructor(mesh) {
    this.mesh = mesh;
    this.z = new Float32Array(fromBase64(mesh.z).buffer);
    this.colours = fromBase64(mesh.colours);
    [this.x, this.y, this.near] = [0, 1, 2].map(() => new Float32Array(this.z.length));
  }

  // `project` takes a point in mm to [x, y, nearness] in pixels, and is affine.
  draw(project, width, height) {
    const { columns, origin, steps } = this.mesh;
    const start = project([...origin, 0]);
    const [across, down, up] = [[...steps[0], 0], [...steps[1], 0], [0, 0, 1]].map(([x, y, z]) =>
      project([origin[0] + x, origin[1] + y, z]).map((value, axis) => value - start[axis]));
    [this.x, this.y, this.near].forEach((values, axis) => {
      for (let i = 0; i < values.length; i++) {
        values[i] = start[axis] + (i % columns) * across[axis] + Math.floor(i / columns) * down[axis] + this.z[i] * up[axis];
      }
    });
    this.image = new ImageData(width, height);
    this.nearest = new Float32Array(width * height).fill(-Infinity);
    for (let i = 0; i < this.z.length - columns; i++) {
      if (i % columns === columns - 1) continue;
      this.fill(i, i + 1, i + columns);
      this.fill(i + 1, i + columns + 1, i + columns);
    }
    return this.image;
  }

  fill(a, b, c) {
    const { x, y, near, colours, nearest } = this;
    const { width, height, data } = this.image;
    const area = (x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a]);
    if (!area) return; // edge on, or with a corner that was not seen
    const left = Math.max(0, Math.ceil(Math.min(x[a], x[b], x[c])));
    const right = Math.min(width - 1, Math.max(x[a], x[b], x[c]));
    const bottom = Math.min(height - 1, Math.max(y[a], y[b], y[c]));
    for (let row = Math.max(0, Math.ceil(Math.min(y[a], y[b], y[c]))); row <= bottom; row++) {
      for (let column = left; column <= right; column++) {
        const ofB = ((column - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (row - y[a])) / area;
        const ofC = ((x[b] - x[a]) * (row - y[a]) - (column - x[a]) * (y[b] - y[a])) / area;
        const ofA = 1 - ofB - ofC;
        const nearness = ofA * near[a] + ofB * near[b] + ofC * near[c];
        const pixel = row * width + column;
        if (Math.min(ofA, ofB, ofC) < -1e-3 || nearness <= nearest[pixel]) continue;
        nearest[pixel] = nearness;
        for (let part = 0; part < 3; part++) {
          data[4 * pixel + part] = ofA * colours[3 * a + part] + ofB * colours[3 * b + part] + ofC * colours[3 * c + part];
        }
        data[4 * pixel + 3] = 255;
      }
    }
  }

  hides([x, y, nearness], slack) {
    const { width, height } = this.image;
    return x >= 0 && y >= 0 && x <= width - 1 && y <= height - 1 &&
      this.nearest[Math.round(y) * width + Math.round(x)] > nearness + slack;
  }
}
