//! Has the kernel keep a process from changing files outside one folder, and from other hosts.
//!
//! Linux has two means, and a system may lack either. Namespaces give the process a network of
//! nothing but loopback, and a view in which every other mount is read-only. Landlock forbids
//! writing elsewhere, even to devices, and undoing those mounts; where there are no namespaces it
//! forbids TCP connections too. It knows ports and not hosts, so a process that must talk with
//! itself keeps the ports that the kernel hands out at random. `Guard.scala` stops the job's own code on any system.

use std::path::Path;
use std::process::{Child, Command};

use crate::Error;

#[cfg(not(target_os = "linux"))]
pub fn spawn(
    _scratch: &Path,
    _needs_loopback: bool,
    command: impl Fn() -> Result<Command, Error>,
) -> Result<Child, Error> {
    let mut command = command()?;
    command.spawn().map_err(Error::io("run", command.get_program().as_ref()))
}

#[cfg(target_os = "linux")]
pub fn spawn(
    scratch: &Path,
    needs_loopback: bool,
    command: impl Fn() -> Result<Command, Error>,
) -> Result<Child, Error> {
    let mut plain = command()?;
    // Containers and some distributions let no user make a namespace.
    let child = linux::spawn(&mut command()?, scratch, true, needs_loopback)
        .or_else(|_| linux::spawn(&mut plain, scratch, false, needs_loopback));
    child.map_err(Error::io("run", plain.get_program().as_ref()))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "namespaces can be entered only between fork and exec")]
mod linux {
    use std::ffi::{CStr, CString};
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::{Child, Command};
    use std::{fs, io, mem, ptr};

    use landlock::{
        ABI, AccessFs, AccessNet, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        path_beneath_rules,
    };

    fn checked(result: impl Into<i64>) -> io::Result<i32> {
        match result.into() {
            ..0 => Err(io::Error::last_os_error()),
            value => Ok(value as i32),
        }
    }

    /// `None` if the kernel has no Landlock.
    fn ruleset(
        scratch: &Path,
        has_own_network: bool,
        needs_loopback: bool,
    ) -> Result<Option<OwnedFd>, RulesetError> {
        let writing = AccessFs::from_write(ABI::V3);
        let mut ruleset = Ruleset::default().handle_access(writing)?;
        if !has_own_network {
            ruleset = ruleset.handle_access(AccessNet::ConnectTcp)?;
        }
        let rules = path_beneath_rules([scratch, Path::new("/dev/null")], writing);
        let range =
            fs::read_to_string("/proc/sys/net/ipv4/ip_local_port_range").unwrap_or_default();
        let ports = match Vec::from_iter(range.split_whitespace().flat_map(str::parse::<u16>))[..] {
            [first, last] if needs_loopback && !has_own_network => Some(first..=last),
            _ => None,
        };
        let ports = ports
            .into_iter()
            .flatten()
            .map(|it| Ok::<_, RulesetError>(NetPort::new(it, AccessNet::ConnectTcp)));
        Ok(ruleset.create()?.add_rules(rules)?.add_rules(ports)?.into())
    }

    pub fn spawn(
        command: &mut Command,
        scratch: &Path,
        in_namespaces: bool,
        needs_loopback: bool,
    ) -> io::Result<Child> {
        let ruleset = ruleset(scratch, in_namespaces, needs_loopback).map_err(io::Error::other)?;
        let folder = CString::new(scratch.as_os_str().as_bytes())?;
        // SAFETY: both calls only read the process's own ids.
        let ids = unsafe { [libc::geteuid(), libc::getegid()] }.map(|id| format!("{id} {id} 1"));
        let confine = move || {
            if in_namespaces {
                enter_namespaces(&ids)?;
                leave_writable(&folder)?;
                raise_loopback()?;
            }
            if let Some(ruleset) = &ruleset {
                // SAFETY: the calls take numbers alone, and the descriptor is open.
                unsafe {
                    checked(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))?;
                    checked(libc::syscall(
                        libc::SYS_landlock_restrict_self,
                        ruleset.as_raw_fd(),
                        0,
                    ))?;
                }
            }
            Ok(())
        };
        // SAFETY: the closure makes system calls, and neither allocates nor takes a lock.
        unsafe { command.pre_exec(confine) }.spawn()
    }

    fn enter_namespaces([user, group]: &[String; 2]) -> io::Result<()> {
        // SAFETY: the child of a fork has one thread, as `unshare` requires.
        checked(unsafe {
            libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWNET)
        })?;
        for (path, text) in [
            (c"/proc/self/setgroups", "deny"),
            (c"/proc/self/uid_map", user),
            (c"/proc/self/gid_map", group),
        ] {
            // SAFETY: the path ends in a zero, and the text has this length.
            unsafe {
                let file = checked(libc::open(path.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC))?;
                checked(libc::write(file, text.as_ptr().cast(), text.len()) as i64)?;
                // A mount cannot become read-only while a file in it is open for writing.
                checked(libc::close(file))?;
            }
        }
        Ok(())
    }

    /// Makes every mount read-only but a new one of the folder, and goes there.
    fn leave_writable(folder: &CStr) -> io::Result<()> {
        let change = |path: &CStr, flags: i32, [attr_set, attr_clr]: [u64; 2]| {
            let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
            let size = size_of_val(&change);
            // SAFETY: the path ends in a zero, and `change` has this size and outlives the call.
            checked(unsafe {
                libc::syscall(
                    libc::SYS_mount_setattr,
                    libc::AT_FDCWD,
                    path.as_ptr(),
                    flags,
                    &raw const change,
                    size,
                )
            })
        };
        let path = folder.as_ptr();
        // SAFETY: the path ends in a zero, and a bind mount needs neither a type nor data.
        checked(unsafe { libc::mount(path, path, ptr::null(), libc::MS_BIND, ptr::null()) })?;
        change(c"/", libc::AT_RECURSIVE, [libc::MOUNT_ATTR_RDONLY, 0])?;
        change(folder, 0, [0, libc::MOUNT_ATTR_RDONLY])?;
        // SAFETY: the path ends in a zero.
        checked(unsafe { libc::chdir(path) }).map(drop)
    }

    fn raise_loopback() -> io::Result<()> {
        // SAFETY: zeros are a valid `ifreq`, and it outlives the call. `exec` closes the socket.
        unsafe {
            let mut request: libc::ifreq = mem::zeroed();
            request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
            request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
            let socket =
                checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM | libc::SOCK_CLOEXEC, 0))?;
            checked(libc::ioctl(socket, libc::SIOCSIFFLAGS as _, &raw const request)).map(drop)
        }
    }

    #[cfg(test)]
    mod tests {
        use std::net::TcpListener;

        use landlock::Compatible;

        use super::*;

        #[test]
        fn each_means_that_the_kernel_has_keeps_a_process_in() {
            let [scratch, outside] = [(); 2].map(|()| tempfile::tempdir().unwrap());
            let (kept, server) =
                (outside.path().join("kept"), TcpListener::bind("127.0.0.1:0").unwrap());
            fs::write(&kept, "mine").unwrap();
            server.set_nonblocking(true).unwrap();
            let script = r#"echo a >own; echo b >"$1"; rm "$1"; echo c >"$1.new"; echo d >/dev/tcp/127.0.0.1/$2"#;
            let has_landlock = Ruleset::default()
                .set_compatibility(landlock::CompatLevel::HardRequirement)
                .handle_access(AccessNet::ConnectTcp)
                .is_ok();
            for in_namespaces in [true, false].into_iter().filter(|&it| it || has_landlock) {
                let mut shell = Command::new("bash");
                shell.current_dir(scratch.path()).args(["-c", script, "bash"]).arg(&kept);
                shell
                    .arg(server.local_addr().unwrap().port().to_string())
                    .stderr(std::process::Stdio::null());
                let Ok(mut child) = spawn(&mut shell, scratch.path(), in_namespaces, false) else {
                    assert!(in_namespaces, "Landlock alone needs no privilege");
                    let others = Command::new("unshare").args(["-Urnm", "true"]).status();
                    assert!(!others.is_ok_and(|it| it.success()), "this system allows namespaces");
                    continue;
                };
                child.wait().unwrap();
                fs::remove_file(scratch.path().join("own")).unwrap();
                assert_eq!(fs::read_to_string(&kept).unwrap(), "mine");
                assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
                assert!(server.accept().is_err());
            }
        }
    }
}
