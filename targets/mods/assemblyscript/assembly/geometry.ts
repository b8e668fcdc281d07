// Ids, points, poses and volumes. The unit of length is one voxel, and z is up.

/** Names a body or a joint. 0 names nothing, or stands for the ground or the world. */
export type Id = u64;

export class Vec3 {
  constructor(
    public x: f64 = 0,
    public y: f64 = 0,
    public z: f64 = 0,
  ) {}

  plus(other: Vec3): Vec3 {
    return new Vec3(this.x + other.x, this.y + other.y, this.z + other.z);
  }

  times(scale: f64): Vec3 {
    return new Vec3(this.x * scale, this.y * scale, this.z * scale);
  }
}

export function vec(x: f64, y: f64, z: f64): Vec3 {
  return new Vec3(x, y, z);
}

/** A place, and an attitude as a quaternion whose x, y and z are `axis`. */
export class Pose {
  constructor(
    public position: Vec3,
    public axis: Vec3 = new Vec3(),
    public w: f64 = 1,
  ) {}
}

export class Volume {
  private constructor(
    readonly form: i32,
    readonly pose: Pose,
    readonly other: Vec3,
    readonly radius: f64,
  ) {}

  static sphere(centre: Vec3, radius: f64): Volume {
    return new Volume(0, new Pose(centre), centre, radius);
  }

  static box(centre: Pose, half: Vec3): Volume {
    return new Volume(1, centre, half, 0);
  }

  static capsule(from: Vec3, to: Vec3, radius: f64): Volume {
    return new Volume(2, new Pose(from), to, radius);
  }
}
