//! The faces of a part of a body, with the shade that gathers in corners.

use std::array;

use rubblestep::{BodyRef, BrickCoord, BrickMask, Quad, VoxelBox, World};

type Cell = [i32; 3];
/// How many of the three voxels that could shade it are empty, at each corner of a voxel's face.
type Light = [u8; 4];

/// From a face's first corner, along the two axes that follow its own.
const CORNERS: [[i32; 2]; 4] = [[0, 0], [1, 0], [1, 1], [0, 1]];

/// Four vertices to a face. Each attribute is padded to four parts, as graphics cards prefer.
#[derive(Default)]
pub struct Mesh {
    pub positions: Vec<[u16; 4]>,
    pub normals: Vec<[i8; 4]>,
    /// The fourth part is the light.
    pub colours: Vec<[u8; 4]>,
}

impl Mesh {
    pub fn of(world: &World<'_>, body: BodyRef<'_>, area: VoxelBox) -> Self {
        let mut mesh = Self::default();
        for brick in area.bricks().flat_map(|at| body.bricks_at(at)) {
            let mut surroundings = None;
            for quad in body.quads(brick) {
                let near =
                    surroundings.get_or_insert_with(|| Surroundings::of(body, brick.coord()));
                mesh.add_quad(&quad, world.material(quad.material).colour, near);
            }
        }
        mesh
    }

    /// Cuts the quad into rectangles over which the light can be interpolated.
    fn add_quad(&mut self, quad: &Quad, colour: [u8; 4], near: &Surroundings) {
        let (axis, normal) = (quad.face.axis(), quad.face.normal());
        let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
        let [width, height] = [u, v].map(|it| usize::from(quad.voxels.size()[it]));
        let cell = |column: usize, row: usize| {
            let mut cell = quad.voxels.min.map(i32::from);
            (cell[u], cell[v]) = (cell[u] + column as i32, cell[v] + row as i32);
            cell
        };
        let mut left = [[None; 8]; 8];
        let cells = || (0..height).flat_map(|row| (0..width).map(move |column| (column, row)));
        for (column, row) in cells() {
            let front = array::from_fn(|at| cell(column, row)[at] + normal[at]);
            left[row][column] = Some(near.light(front, u, v));
        }
        for (column, row) in cells() {
            let Some((light, size)) = take_rectangle(&mut left, column, row) else {
                continue;
            };
            let corners = CORNERS.map(|[along_u, along_v]| {
                let mut corner = cell(column, row);
                corner[axis] += i32::from(quad.face.is_positive());
                corner[u] += along_u * size[0] as i32;
                corner[v] += along_v * size[1] as i32;
                corner
            });
            self.add_face(corners, light, normal, colour);
        }
    }

    fn add_face(&mut self, corners: [Cell; 4], light: Light, normal: Cell, colour: [u8; 4]) {
        // The first vertex is on the diagonal that splits the face, which should be the brighter.
        let first = usize::from(light[0] + light[2] < light[1] + light[3]);
        let turn = if normal.contains(&1) { 1 } else { 3 };
        let ([nx, ny, nz], [red, green, blue, _]) = (normal.map(|it| it as i8 * 127), colour);
        for corner in (0..4).map(|count| (first + count * turn) % 4) {
            let [x, y, z] = corners[corner].map(|it| it as u16);
            self.positions.push([x, y, z, 0]);
            self.normals.push([nx, ny, nz, 0]);
            self.colours.push([red, green, blue, light[corner] * 85]);
        }
    }
}

/// Takes the cells from this one on that have its light, each way in which that does not vary.
fn take_rectangle(
    left: &mut [[Option<Light>; 8]; 8],
    column: usize,
    row: usize,
) -> Option<(Light, [usize; 2])> {
    let light @ [a, b, c, d] = left[row][column]?;
    let reach = |is_even: bool| if is_even { 8 } else { 1 };
    let is_alike = |other: &Option<Light>| *other == Some(light);
    let across = left[row][column..].iter().take(reach(a == b && c == d));
    let width = across.take_while(|it| is_alike(it)).count();
    let mut height = 0;
    for cells in left[row..].iter_mut().take(reach(a == d && b == c)) {
        let cells = &mut cells[column..column + width];
        if !cells.iter().all(is_alike) {
            break;
        }
        cells.fill(None);
        height += 1;
    }
    Some((light, [width, height]))
}

/// A brick and its 26 neighbours.
struct Surroundings {
    lowest: Cell,
    solid: [BrickMask; 27],
}

impl Surroundings {
    fn of(body: BodyRef<'_>, middle: BrickCoord) -> Self {
        let lowest = middle.origin().map(|it| i32::from(it) - 8);
        let solid_at = |index: usize| {
            let steps = [index % 3, index / 3 % 3, index / 9];
            // Below zero it wraps to beyond the grid.
            let voxel = array::from_fn(|axis| (lowest[axis] + 8 * steps[axis] as i32) as u16);
            BrickCoord::holding(voxel).map_or(BrickMask::EMPTY, |at| body.solid_at(at))
        };
        Self {
            lowest,
            solid: array::from_fn(solid_at),
        }
    }

    fn is_solid(&self, cell: Cell) -> bool {
        let [x, y, z] = array::from_fn(|axis| (cell[axis] - self.lowest[axis]) as u16);
        self.solid[usize::from(x / 8 + y / 8 * 3 + z / 8 * 9)].contains([x % 8, y % 8, z % 8])
    }

    /// For the face behind the empty cell `front`, which spans the axes `u` and `v`.
    fn light(&self, front: Cell, u: usize, v: usize) -> Light {
        let is_solid = |along_u: i32, along_v: i32| {
            let mut cell = front;
            (cell[u], cell[v]) = (cell[u] + along_u, cell[v] + along_v);
            self.is_solid(cell)
        };
        CORNERS.map(|corner| {
            let [along_u, along_v] = corner.map(|it| 2 * it - 1);
            match (is_solid(along_u, 0), is_solid(0, along_v)) {
                (true, true) => 0,
                (one, other) => 3 - u8::from(one || other) - u8::from(is_solid(along_u, along_v)),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use rubblestep::{Block, BodyDef, BodyKind, Face, Fx, Hit, Limits, MaterialId, Vec3};

    use super::*;

    /// Each voxel face that a mesh covers: the empty cell before it, and its normal.
    fn covered(mesh: &Mesh) -> Vec<(Cell, Cell)> {
        let mut faces = Vec::new();
        for (corners, normals) in mesh.positions.chunks(4).zip(mesh.normals.chunks(4)) {
            let normal: Cell = array::from_fn(|axis| i32::from(normals[0][axis] / 127));
            let [a, b, c] = [0, 1, 2].map(|at| corners[at].map(i32::from));
            let turn = |axis: usize| {
                let (u, v) = ((axis + 1) % 3, (axis + 2) % 3);
                ((b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u])).signum()
            };
            assert_eq!(array::from_fn(turn), normal, "wound the wrong way");
            let [xs, ys, zs] = array::from_fn(|axis| {
                let (low, high) = (a[axis].min(c[axis]), a[axis].max(c[axis]));
                low + normal[axis].min(0)..high + normal[axis].max(0)
            });
            for (x, y) in xs.flat_map(|x| ys.clone().map(move |y| (x, y))) {
                faces.extend(zs.clone().map(|z| ([x, y, z], normal)));
            }
        }
        faces.sort();
        faces
    }

    #[test]
    fn covers_each_bare_face_once_and_shades_only_the_crater() {
        let mut world = World::owned(&Limits::new(64, 8)).unwrap();
        let block = Block::new([20; 3], MaterialId::new(0, 1));
        let id = world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Dynamic), &block)
            .unwrap();
        let crater = Hit::sphere(Vec3::from_ints(10, 10, 20), Fx::from_int(6));
        world.edit().hit(&crater).unwrap();
        let body = world.body(id).unwrap();
        let mesh = Mesh::of(&world, body, body.bounds());

        let is_solid = |cell: Cell| body.material_at(cell.map(|it| it as u16)).is_some();
        let mut bare = Vec::new();
        for cell in (0..8000).map(|at| [at % 20, at / 20 % 20, at / 400]) {
            for normal in Face::ALL.map(Face::normal) {
                let front = array::from_fn(|axis| cell[axis] + normal[axis]);
                bare.extend((is_solid(cell) && !is_solid(front)).then_some((front, normal)));
            }
        }
        bare.sort();
        assert_eq!(covered(&mesh), bare);

        let vertices = mesh.positions.iter().zip(&mesh.colours);
        let shaded: Vec<_> = vertices.filter(|(_, colour)| colour[3] < 255).collect();
        assert!(!shaded.is_empty());
        for ([x, y, z, _], _) in shaded {
            assert!((4..=16).contains(x) && (4..=16).contains(y) && (14..=20).contains(z));
        }
    }
}
