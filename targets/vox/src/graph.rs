//! The scene graph, and the walk that flattens it into placed models.

use std::array;
use std::collections::{HashMap, HashSet};

use crate::cursor::{Cursor, Dictionary};
use crate::{Cell, limits};
use crate::{Error, Result};

/// One of the 48 turns and mirrorings of a cube, then a shift.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    /// Which axis of the input each axis of the output takes.
    axes: [u8; 3],
    flipped: [bool; 3],
    shift: [i64; 3],
}

impl Placement {
    const UNMOVED: Self = Self {
        axes: [0, 1, 2],
        flipped: [false; 3],
        shift: [0; 3],
    };

    fn read(frame: Dictionary<'_>) -> Result<Self> {
        let shift = frame.numbers("_t")?.unwrap_or([0; 3]).map(i64::from);
        let Some([bits]) = frame.numbers("_r")? else {
            return Ok(Self {
                shift,
                ..Self::UNMOVED
            });
        };
        let (first, second) = (bits as u8 & 3, bits as u8 >> 2 & 3);
        if first == second || first == 3 || second == 3 {
            return Err(frame.error(format!("attribute _r is {bits}, which is not a rotation")));
        }
        let flipped = [16, 32, 64].map(|bit| bits & bit != 0);
        Ok(Self {
            axes: [first, second, 3 - first - second],
            flipped,
            shift,
        })
    }

    fn point(&self, point: [i64; 3]) -> [i64; 3] {
        array::from_fn(|axis| {
            let taken = point[usize::from(self.axes[axis])];
            self.shift[axis] + if self.flipped[axis] { -taken } else { taken }
        })
    }

    /// Where a voxel of a model of this size lands. A mirrored cell's lowest corner is the image
    /// of its highest, hence the one less.
    pub fn cell(&self, voxel: Cell, size: Cell) -> [i64; 3] {
        let corner = self.point(array::from_fn(|axis| {
            i64::from(voxel[axis] - size[axis] / 2)
        }));
        array::from_fn(|axis| corner[axis] - i64::from(self.flipped[axis]))
    }

    fn around(&self, inner: &Self) -> Self {
        let from = self.axes.map(usize::from);
        Self {
            axes: from.map(|axis| inner.axes[axis]),
            flipped: array::from_fn(|axis| self.flipped[axis] != inner.flipped[from[axis]]),
            shift: self.point(inner.shift),
        }
    }
}

#[derive(Debug)]
enum Kind<'a> {
    Transform {
        child: u32,
        layer: u32,
        placement: Placement,
    },
    Group {
        children: &'a [[u8; 4]],
    },
    Shape {
        model: Option<u32>,
    },
}

#[derive(Debug)]
struct Node<'a> {
    offset: usize,
    name: &'a [u8],
    hidden: bool,
    kind: Kind<'a>,
}

impl Node<'_> {
    fn child(&self, index: usize) -> Option<u32> {
        match self.kind {
            Kind::Transform { child, .. } => (index == 0).then_some(child),
            Kind::Group { children } => children.get(index).copied().map(u32::from_le_bytes),
            Kind::Shape { .. } => None,
        }
    }
}

/// A named node, as reached by one path from the root.
#[derive(Debug)]
pub(crate) struct Label<'a> {
    pub name: &'a [u8],
    /// The nearest label above, which always comes earlier in the list.
    pub parent: Option<usize>,
}

#[derive(Debug)]
pub(crate) struct Instance {
    pub offset: usize,
    pub model: usize,
    pub placement: Placement,
    pub label: Option<usize>,
}

/// What is visible, in the file's order.
#[derive(Debug, Default)]
pub(crate) struct Visible<'a> {
    pub instances: Vec<Instance>,
    pub labels: Vec<Label<'a>>,
}

#[derive(Debug, Default)]
pub(crate) struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    index_of: HashMap<u32, u32>,
    hidden_layers: HashSet<u32>,
}

/// Of several keyframes, the one with the lowest `_f`.
fn first_frame<'a, T>(
    content: &mut Cursor<'a>,
    mut read: impl FnMut(&mut Cursor<'a>) -> Result<(T, Dictionary<'a>)>,
) -> Result<Option<(T, Dictionary<'a>)>> {
    let mut first = None;
    for _ in 0..content.count(4, "frames")? {
        let frame = read(content)?;
        let [number] = frame.1.numbers("_f")?.unwrap_or([0]);
        if first.as_ref().is_none_or(|(lowest, _)| number < *lowest) {
            first = Some((number, frame));
        }
    }
    Ok(first.map(|(_, frame)| frame))
}

impl<'a> Graph<'a> {
    pub fn len(&self) -> usize {
        self.nodes.len() + self.hidden_layers.len()
    }

    fn add(
        &mut self,
        mut content: Cursor<'a>,
        read_kind: impl FnOnce(&mut Cursor<'a>) -> Result<Kind<'a>>,
    ) -> Result<()> {
        let offset = content.offset;
        let (id, attributes) = (content.u32("a node's id")?, content.dictionary()?);
        let (name, hidden) = (
            attributes.get("_name").unwrap_or_default(),
            attributes.hidden(),
        );
        self.index_of.insert(id, self.nodes.len() as u32);
        self.nodes.push(Node {
            offset,
            name,
            hidden,
            kind: read_kind(&mut content)?,
        });
        Ok(())
    }

    pub fn add_transform(&mut self, content: Cursor<'a>) -> Result<()> {
        self.add(content, |content| {
            let child = content.u32("a node's child")?;
            content.u32("a reserved field")?;
            let layer = content.u32("a node's layer")?;
            let frame = first_frame(content, |content| Ok(((), content.dictionary()?)))?;
            let placement = frame.map_or(Ok(Placement::UNMOVED), |(_, at)| Placement::read(at))?;
            Ok(Kind::Transform {
                child,
                layer,
                placement,
            })
        })
    }

    pub fn add_group(&mut self, content: Cursor<'a>) -> Result<()> {
        self.add(content, |content| {
            let count = content.count(4, "children")?;
            Ok(Kind::Group {
                children: content.take(4 * count, "children")?.rest.as_chunks().0,
            })
        })
    }

    pub fn add_shape(&mut self, content: Cursor<'a>) -> Result<()> {
        self.add(content, |content| {
            let frame = first_frame(content, |at| {
                Ok((at.u32("a model's id")?, at.dictionary()?))
            })?;
            Ok(Kind::Shape {
                model: frame.map(|(model, _)| model),
            })
        })
    }

    pub fn add_layer(&mut self, mut content: Cursor<'a>) -> Result<()> {
        let id = content.u32("a layer's id")?;
        if content.dictionary()?.hidden() {
            self.hidden_layers.insert(id);
        }
        Ok(())
    }

    /// Flattens the graph of a file that has this many models.
    pub fn visible(&self, models: usize) -> Result<Visible<'a>> {
        let mut walk = Walk {
            graph: self,
            models,
            path: Vec::new(),
            on_path: vec![false; self.nodes.len()],
            visible: Visible::default(),
        };
        if !self.nodes.is_empty() {
            walk.run(self.index_of.get(&0).map_or(0, |&root| root as usize))?;
        } else if models > 0 {
            let only = Instance {
                offset: 0,
                model: 0,
                placement: Placement::UNMOVED,
                label: None,
            };
            walk.visible.instances.push(only);
        }
        Ok(walk.visible)
    }
}

struct Step {
    node: usize,
    next_child: usize,
    placement: Placement,
    label: Option<usize>,
}

/// Depth first, on a stack of its own, since a file chooses how deep it goes.
struct Walk<'g, 'a> {
    graph: &'g Graph<'a>,
    models: usize,
    path: Vec<Step>,
    on_path: Vec<bool>,
    visible: Visible<'a>,
}

impl Walk<'_, '_> {
    fn run(&mut self, root: usize) -> Result<()> {
        self.enter(root, Placement::UNMOVED, None)?;
        let mut visits = 0;
        while let Some(step) = self.path.last_mut() {
            let node = &self.graph.nodes[step.node];
            let Some(id) = node.child(step.next_child) else {
                self.on_path[step.node] = false;
                self.path.pop();
                continue;
            };
            step.next_child += 1;
            visits += 1;
            if visits > limits::NODES {
                return Err(Error::over_limit(
                    node.offset,
                    limits::NODES,
                    "instanced nodes",
                ));
            }
            let missing = || Error::at(node.offset, format!("child node {id} does not exist"));
            let child = *self.graph.index_of.get(&id).ok_or_else(missing)? as usize;
            if self.on_path[child] {
                return Err(Error::at(node.offset, format!("node {id} contains itself")));
            }
            let (placement, label) = (step.placement, step.label);
            self.enter(child, placement, label)?;
        }
        Ok(())
    }

    fn enter(&mut self, index: usize, outer: Placement, parent: Option<usize>) -> Result<()> {
        let node = &self.graph.nodes[index];
        let (placement, layer) = match &node.kind {
            Kind::Transform {
                placement, layer, ..
            } => (outer.around(placement), Some(layer)),
            _ => (outer, None),
        };
        if node.hidden || layer.is_some_and(|layer| self.graph.hidden_layers.contains(layer)) {
            return Ok(());
        }
        let mut label = parent;
        if !node.name.is_empty() {
            label = Some(self.visible.labels.len());
            self.visible.labels.push(Label {
                name: node.name,
                parent,
            });
        }
        if let Kind::Shape { model: Some(model) } = node.kind {
            return self.show(Instance {
                offset: node.offset,
                model: model as usize,
                placement,
                label,
            });
        }
        self.on_path[index] = true;
        self.path.push(Step {
            node: index,
            next_child: 0,
            placement,
            label,
        });
        Ok(())
    }

    fn show(&mut self, instance: Instance) -> Result<()> {
        let Instance { offset, model, .. } = instance;
        if model >= self.models {
            let cause = format!("model {model} does not exist: the file has {}", self.models);
            return Err(Error::at(offset, cause));
        }
        if self.visible.instances.len() == limits::INSTANCES {
            return Err(Error::over_limit(offset, limits::INSTANCES, "instances"));
        }
        self.visible.instances.push(instance);
        Ok(())
    }
}
