//! GGRS's packets over UDP. GGRS's own socket has only IPv4, and listens on every interface.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use ggrs::{Message, NonBlockingSocket};

use crate::base::{Error, Result};

const LARGEST_PACKET: usize = 1 << 16;

/// Turns each player's `HOST:PORT` into an address for [`Netplay::udp`](super::Netplay::udp).
///
/// A name such as `localhost` may have addresses of both families. IPv4 is chosen if every player has it, and
/// IPv6 otherwise, so peers that are given one list make one choice.
pub fn resolve(players: &[impl AsRef<str>]) -> Result<Vec<SocketAddr>> {
    let mut candidates: Vec<Vec<SocketAddr>> = Vec::new();
    for player in players {
        let player = player.as_ref().trim();
        let found = player.to_socket_addrs().map_err(|error| {
            Error::other(format!(
                "`{player}` is not an address such as localhost:7000 or [::1]:7000: {error}"
            ))
        })?;
        candidates.push(found.collect());
    }
    let one_family = |is_in_family: fn(&SocketAddr) -> bool| -> Option<Vec<SocketAddr>> {
        candidates.iter().map(|found| found.iter().copied().find(is_in_family)).collect()
    };
    one_family(SocketAddr::is_ipv4).or_else(|| one_family(SocketAddr::is_ipv6)).ok_or_else(mixed_families)
}

fn mixed_families() -> Error {
    Error::other("netplay: some players have IPv4 addresses and some IPv6; give them all one kind")
}

pub(super) struct Socket {
    socket: UdpSocket,
    buffer: Vec<u8>,
}

impl Socket {
    /// Listens on the port of `own`, which is one of `addresses`. A game between loopback addresses cannot be
    /// reached from any other machine.
    pub fn bind(own: SocketAddr, addresses: &[SocketAddr]) -> Result<Self> {
        if addresses.iter().any(|address| address.is_ipv4() != own.is_ipv4()) {
            return Err(mixed_families());
        }
        let interface: IpAddr = if addresses.iter().all(|address| address.ip().is_loopback()) {
            own.ip()
        } else if own.is_ipv4() {
            // Behind a router, the address that the peers know is not one of this machine's.
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let unusable =
            |error| Error::other(format!("port {} of {interface} cannot be used: {error}", own.port()));
        let socket = UdpSocket::bind((interface, own.port())).map_err(unusable)?;
        socket.set_nonblocking(true).map_err(unusable)?;
        Ok(Self { socket, buffer: vec![0; LARGEST_PACKET] })
    }
}

/// The packets are encoded as GGRS's own socket encodes them.
impl NonBlockingSocket<SocketAddr> for Socket {
    fn send_to(&mut self, message: &Message, address: &SocketAddr) {
        // A packet that cannot be sent counts as lost, and GGRS sends its contents again.
        if let Ok(packet) = bincode::serialize(message) {
            let _ = self.socket.send_to(&packet, address);
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let mut messages = Vec::new();
        loop {
            match self.socket.recv_from(&mut self.buffer) {
                Ok((length, sender)) => {
                    if let Ok(message) = bincode::deserialize(&self.buffer[..length]) {
                        messages.push((sender, message));
                    }
                }
                // This is how Windows says that an earlier packet found nobody listening.
                Err(error) if error.kind() == ErrorKind::ConnectionReset => {}
                Err(_) => return messages,
            }
        }
    }
}
