//! A PulseAudio server, or PipeWire, which speaks the same protocol.
//!
//! A thread of its own answers the server's requests, so a server that hangs never holds up the game.

use std::ffi::CString;
use std::io::BufReader;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, Command, CommandReply, CreatePlaybackStreamReply};

use super::Failure;
use crate::app::sound::SAMPLE_RATE;
use crate::runtime::sound::SoundOutput;

const BYTES_PER_FRAME: u32 = 8;
const BYTES_PER_MILLI: u32 = SAMPLE_RATE / 1000 * BYTES_PER_FRAME;
/// How much sound the server is asked to hold, its device's buffer included.
const BUFFER_BYTES: u32 = 30 * BYTES_PER_MILLI;
const REQUEST_BYTES: u32 = 5 * BYTES_PER_MILLI;
/// A request for more than a second of sound is cut to that.
const MOST_BYTES: u32 = 1000 * BYTES_PER_MILLI;
/// How long the server may take over each answer before the stream plays. Later it may rightly suspend the stream.
const PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Device {
    socket: UnixStream,
    is_closed: Arc<AtomicBool>,
}

impl Device {
    /// Plays the output that `output` makes for the device's sample rate.
    pub fn open(title: &str, output: impl FnOnce(u32) -> SoundOutput) -> Result<Self, Failure> {
        let path = pulseaudio::socket_path_from_env().ok_or("no PulseAudio or PipeWire server was found")?;
        let socket = UnixStream::connect(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let device = Self { socket: socket.try_clone()?, is_closed: Arc::default() };

        let mut link = Link { socket: BufReader::new(socket), version: protocol::MAX_VERSION };
        let title = CString::new(title.replace('\0', " "))?;
        let output = output(SAMPLE_RATE);
        let is_closed = Arc::clone(&device.is_closed);
        std::thread::Builder::new().name("desk-sound".to_owned()).spawn(move || {
            let is_wanted = || !is_closed.load(Ordering::SeqCst);
            match link.open_stream(&title).map(|stream| link.play(&stream, output)) {
                Err(cause) if is_wanted() => super::notice_missing(cause),
                Ok(Err(cause)) if is_wanted() => super::notice_lost(cause),
                _ => {}
            }
        })?;
        Ok(device)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        // This ends the thread's wait. It fails only if the server has already gone.
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

struct Link {
    socket: BufReader<UnixStream>,
    /// The version of the protocol.
    version: u16,
}

impl Link {
    fn ask<R: CommandReply>(&mut self, command: Command) -> Result<R, Failure> {
        // One question is open at a time, so all can have the same number.
        protocol::write_command_message(self.socket.get_mut(), 0, &command, self.version).map_err(explain)?;
        let (_, reply) = protocol::read_reply_message(&mut self.socket, self.version).map_err(explain)?;
        Ok(reply)
    }

    fn open_stream(&mut self, title: &CString) -> Result<CreatePlaybackStreamReply, Failure> {
        self.socket.get_ref().set_read_timeout(Some(PATIENCE))?;
        // A server knows a local user by the socket, but the protocol wants a cookie of the right length.
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let greeting: protocol::AuthReply = self.ask(Command::Auth(protocol::AuthParams {
            version: self.version,
            supports_shm: false,
            supports_memfd: false,
            cookie: cookie.unwrap_or_else(|| vec![0; 256]),
        }))?;
        self.version = self.version.min(greeting.version);

        let mut client = protocol::Props::new();
        client.set(protocol::Prop::ApplicationName, title);
        let _: protocol::SetClientNameReply = self.ask(Command::SetClientName(client))?;

        let mut props = protocol::Props::new();
        props.set(protocol::Prop::MediaName, title);
        props.set(protocol::Prop::MediaRole, c"game");
        let format = protocol::SampleFormat::Float32Le;
        let stream = self.ask(Command::CreatePlaybackStream(protocol::PlaybackStreamParams {
            sample_spec: protocol::SampleSpec { format, channels: 2, sample_rate: SAMPLE_RATE },
            channel_map: protocol::ChannelMap::stereo(),
            buffer_attr: BufferAttr {
                target_length: BUFFER_BYTES,
                minimum_request_length: REQUEST_BYTES,
                ..Default::default()
            },
            flags: StreamFlags { adjust_latency: true, ..Default::default() },
            props,
            ..Default::default()
        }))?;
        self.socket.get_ref().set_read_timeout(None)?;
        Ok(stream)
    }

    /// Answers requests until the link ends, and returns why it has.
    fn play(&mut self, stream: &CreatePlaybackStreamReply, mut output: SoundOutput) -> Result<(), Failure> {
        let mut frames = Vec::new();
        let mut bytes = Vec::new();
        let mut wanted = stream.requested_bytes;
        loop {
            if wanted >= BYTES_PER_FRAME {
                frames.resize((wanted.min(MOST_BYTES) / BYTES_PER_FRAME) as usize, [0.0; 2]);
                output.fill(&mut frames);
                bytes.clear();
                bytes.extend(frames.as_flattened().iter().flat_map(|sample| sample.to_le_bytes()));
                protocol::write_memblock(self.socket.get_mut(), stream.channel, &bytes, 0)
                    .map_err(explain)?;
            }
            let (_, command) =
                protocol::read_command_message(&mut self.socket, self.version).map_err(explain)?;
            wanted = match command {
                Command::Request(request) => request.length,
                Command::PlaybackStreamKilled(_) => return Err("the server has ended the stream".into()),
                _ => 0,
            };
        }
    }
}

fn explain(error: protocol::ProtocolError) -> Failure {
    match error {
        protocol::ProtocolError::Io(_) => "the server does not answer".into(),
        error => error.into(),
    }
}
