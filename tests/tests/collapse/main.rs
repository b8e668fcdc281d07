//! Stress, fracture and rubble, held against beam theory and the laws of motion.

mod breaking;
mod commands;
mod rubble;
mod stress;
