name: triangle
description: >
  Tells whether a point of the plane lies inside a triangle, with a unit for each side.
  Each of the three fires on one half-plane, and the last unit is their AND. The corners
  are (0, 0), (width, 0) and (0, height). The edges are outside, since `step` needs a sum
  above 0.
params: {width: 4, height: 3}
inputs: [x, y]
domain: real
units:
  left:   {weights: {x: 1}}
  bottom: {weights: {y: 1}}
  slope:  {weights: {x: -height, y: -width}, bias: width * height}
  inside: {from: [left, bottom, slope], weights: 1, threshold: 2.5}
outputs: [inside]
expect:
  inside: x > 0 and y > 0 and x / width + y / height < 1
budget: {units: 4}
