//! The project's own targets.

use std::path::PathBuf;

use crate::cache::{Cache, Lane};
use crate::target::Target;

pub const WINDOWS: &str = "x86_64-pc-windows-msvc";
const MINGW: &str = "x86_64-pc-windows-gnu";
const X86_64: &str = "x86_64-unknown-linux-gnu";

/// A CPU whose Linux programs run under QEMU's user mode.
pub struct LinuxCpu {
    /// As in its triple.
    pub name: &'static str,
    /// As Debian names it.
    pub debian: &'static str,
    pub emulator: &'static str,
    options: &'static str,
}

pub const LINUX: [LinuxCpu; 5] = [
    LinuxCpu {
        name: "i686",
        debian: "i386",
        emulator: "qemu-i386",
        options: "",
    },
    LinuxCpu {
        name: "aarch64",
        debian: "arm64",
        emulator: "qemu-aarch64",
        options: "",
    },
    LinuxCpu {
        name: "powerpc",
        debian: "powerpc",
        emulator: "qemu-ppc",
        options: "-cpu 750",
    },
    LinuxCpu {
        name: "powerpc64",
        debian: "ppc64",
        emulator: "qemu-ppc64",
        options: "",
    },
    LinuxCpu {
        name: "mips",
        debian: "mips",
        emulator: "qemu-mips",
        options: "",
    },
];

const CONSOLES: [(&str, &str, Lane); 4] = [
    ("switch", "aarch64-nintendo-switch-freestanding", Lane::Bare),
    ("3ds", "armv6k-nintendo-3ds", Lane::Bare),
    ("psp", "mipsel-sony-psp", Lane::Bare),
    ("vita", "armv7-sony-vita-newlibeabihf", Lane::Bare),
];

const KB: u64 = 1024;

pub fn targets(cache: &Cache) -> Vec<Target> {
    let mut targets = linux(cache);
    targets.push(wine(cache));
    targets.extend(wasm(cache));
    targets.extend(boards(cache));
    targets.push(game_boy_advance(cache));
    targets.extend(CONSOLES.map(|(name, triple, lane)| {
        let shell = Shell {
            package: "c-library",
            file: "librubblestep.a",
            lane,
            ..Shell::on(triple)
        };
        shell.target(cache, name)
    }));
    targets.push(windows(cache));
    targets
}

/// One build of a package in `targets/shells`.
#[derive(Clone, Copy)]
struct Shell<'a> {
    package: &'a str,
    file: &'a str,
    triple: &'a str,
    profile: &'a str,
    lane: Lane,
}

impl<'a> Shell<'a> {
    fn on(triple: &'a str) -> Self {
        Self {
            package: "linux",
            file: "rubblestep-linux",
            triple,
            profile: "release",
            lane: Lane::Hosted,
        }
    }

    fn target(self, cache: &Cache, name: &str) -> Target {
        let Self {
            package,
            file,
            triple,
            profile,
            lane,
        } = self;
        let mut build = format!(
            "{{rig}} cargo build -p rubblestep-{package} --target {triple} --profile {profile}"
        );
        if package == "boards" {
            build += &format!(" --bin {file}");
        }
        if triple != X86_64 {
            build += " -Zbuild-std=core";
        }
        let output = if profile == "dev" { "debug" } else { profile };
        Target {
            program: Some(cache.lane(lane).join(triple).join(output).join(file)),
            ..built_by(cache, name, build, cache.shells(), lane)
        }
    }

    fn running(self, cache: &Cache, name: &str, run: &str) -> Target {
        Target {
            run: Some(run.into()),
            ..self.target(cache, name)
        }
    }
}

fn built_by(cache: &Cache, name: &str, build: String, folder: PathBuf, lane: Lane) -> Target {
    let env = [(
        "CARGO_TARGET_DIR".into(),
        cache.lane(lane).to_string_lossy().into(),
    )]
    .into();
    Target {
        name: name.into(),
        build: vec![build],
        folder,
        env,
        lane,
        ..Target::default()
    }
}

/// The optimised shell that runs on the host itself.
pub fn host(cache: &Cache) -> Target {
    Shell::on(X86_64).running(cache, "x86_64", "{program} {job}")
}

fn linux(cache: &Cache) -> Vec<Target> {
    let mut targets = vec![
        Shell {
            profile: "dev",
            ..Shell::on(X86_64)
        }
        .running(cache, "x86_64-debug", "{program} {job}"),
        host(cache),
        // The same program must find that this CPU lacks AVX2, and use none of it.
        Shell::on(X86_64).running(
            cache,
            "x86_64-sse2",
            "qemu-x86_64 -cpu qemu64 {program} {job}",
        ),
    ];
    for LinuxCpu {
        name,
        emulator,
        options,
        ..
    } in LINUX
    {
        let run = format!("{emulator} {options} -L /usr/{name}-linux-gnu {{program}} {{job}}");
        targets.push(Shell::on(&format!("{name}-unknown-linux-gnu")).running(cache, name, &run));
    }
    targets
}

fn wine(cache: &Cache) -> Target {
    let shell = Shell {
        file: "rubblestep-linux.exe",
        ..Shell::on(MINGW)
    };
    let mut target = shell.running(cache, "windows-wine", "wine {program} {job}");
    let prefix = cache.folder.join("wine").to_string_lossy().into_owned();
    // The overrides keep a new prefix from offering to download Mono and Gecko.
    let env = [
        ("WINEPREFIX", &*prefix),
        ("WINEDEBUG", "-all"),
        ("WINEDLLOVERRIDES", "mscoree,mshtml="),
    ];
    target
        .env
        .extend(env.map(|(name, value)| (name.into(), value.into())));
    target
}

fn wasm(cache: &Cache) -> [Target; 2] {
    let module = Shell {
        package: "wasm",
        file: "rubblestep_wasm.wasm",
        lane: Lane::Bare,
        ..Shell::on("wasm32-unknown-unknown")
    };
    [
        module.running(cache, "wasm-node", "node wasm/run.mjs {program} {job}"),
        module.running(cache, "wasm-wasmi", "{rig} wasmi {program} {job}"),
    ]
}

/// The job's address is the one in the board's memory map.
fn qemu(machine: &str, job_address: u32) -> String {
    format!(
        "qemu-system-{machine} -icount shift=0 -display none -monitor none -serial none \
         -semihosting-config enable=on,target=native -kernel {{program}} \
         -device loader,file={{job}},addr={job_address:#x},force-raw=on"
    )
}

fn microbit(flash: u64, ram: u64) -> String {
    format!(
        "arm -M microbit -global nrf51-soc.flash-size={flash} -global nrf51-soc.sram-size={ram}"
    )
}

fn boards(cache: &Cache) -> [Target; 4] {
    let shell = |triple| Shell {
        package: "boards",
        file: "conformance",
        lane: Lane::Bare,
        ..Shell::on(triple)
    };
    let board = |name, shell: Shell<'_>, run: String| Target {
        defmt: true,
        firmware: true,
        max_ram: Some(256 * KB),
        ..shell.running(cache, name, &run)
    };
    let m0 = Shell {
        profile: "small",
        ..shell("thumbv6m-none-eabi")
    };
    let kernel_only = qemu(&microbit(64 * KB, 32 * KB), 0xFFE0);
    [
        board(
            "cortex-m0",
            m0,
            qemu(&microbit(4096 * KB, 256 * KB), 0x10_0000),
        ),
        Target {
            scene: Some("small".into()),
            max_flash: Some(64 * KB),
            max_ram: Some(32 * KB),
            max_stack: Some(4 * KB),
            ..board(
                "cortex-m0-kernel",
                Shell {
                    file: "kernel",
                    ..m0
                },
                kernel_only,
            )
        },
        board(
            "cortex-m4",
            shell("thumbv7em-none-eabi"),
            qemu("arm -M mps2-an386", 0x2100_0000),
        ),
        board(
            "rv32imac",
            shell("riscv32imac-unknown-none-elf"),
            qemu("riscv32 -M virt -bios none", 0x8040_0000),
        ),
    ]
}

/// The firmware that joins a room. Its serial port is the emulator's standard input and output.
pub fn crossplay(cache: &Cache) -> Target {
    let shell = Shell {
        package: "crossplay",
        file: "rubblestep-crossplay",
        triple: "thumbv7em-none-eabi",
        profile: "small",
        lane: Lane::Bare,
    };
    let run = "qemu-system-arm -M mps2-an386 -display none -monitor none -serial stdio \
               -semihosting-config enable=on,target=native -kernel {program}";
    Target {
        firmware: true,
        max_flash: Some(256 * KB),
        max_ram: Some(192 * KB),
        ..shell.running(cache, "cortex-m4", run)
    }
}

fn game_boy_advance(cache: &Cache) -> Target {
    let shell = Shell {
        package: "gba",
        file: "rubblestep-gba",
        lane: Lane::Bare,
        ..Shell::on("thumbv4t-none-eabi")
    };
    let mgba = crate::setup::locate("mgba").unwrap_or("mgba".into());
    let mgba = shell_words::quote(&mgba.to_string_lossy()).into_owned();
    let run =
        format!("stdbuf -oL {mgba} -l 15 -C videoSync=0 -C audioSync=0 -C useBios=0 {{job}}.gba");
    let mut target = shell.running(cache, "gba", &run);
    target
        .build
        .push("{rig} cartridge {program} {job} {job}.gba".into());
    target
        .env
        .extend(["SDL_VIDEODRIVER", "SDL_AUDIODRIVER"].map(|name| (name.into(), "dummy".into())));
    Target {
        firmware: true,
        max_ram: Some(256 * KB),
        ..target
    }
}

fn windows(cache: &Cache) -> Target {
    let check = format!("{{rig}} cargo check -p rubblestep-desktop --target {WINDOWS}");
    built_by(
        cache,
        "windows",
        check,
        cache.checkout.clone(),
        Lane::Hosted,
    )
}
