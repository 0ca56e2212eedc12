//! Fetches one file over HTTP, with a progress bar and time-outs.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ureq::tls::TlsConfig;
use ureq::{Agent, Proxy};

/// More than any file of a named set.
const MAX_BYTES: u64 = 64 << 20;
/// The wait for a server to be found, to connect and to answer.
const PATIENCE: Duration = Duration::from_secs(15);
/// The whole transfer may take this many times as long.
const TRANSFER: u32 = 60;

pub(super) struct Client(Agent);

impl Client {
    pub(super) fn new() -> Self {
        Self::with(PATIENCE, Proxy::try_from_env())
    }

    fn with(patience: Duration, proxy: Option<Proxy>) -> Self {
        #[allow(
            deprecated,
            reason = "it builds quickly, and the files are public and have checksums"
        )]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(ring).build())
            .proxy(proxy)
            .timeout_resolve(Some(patience))
            .timeout_connect(Some(patience))
            .timeout_recv_response(Some(patience))
            .timeout_recv_body(Some(patience * TRANSFER));
        Self(config.build().into())
    }

    pub(super) fn save(&self, address: &str, into: &Path) -> Result<(), String> {
        self.copy(address, into).map_err(|cause| cause.to_string())
    }

    fn copy(&self, address: &str, into: &Path) -> Result<(), Box<dyn Error>> {
        let mut file = File::create(into)?;
        let body = self.0.get(address).call()?.into_body();
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")?;
        let bar = (body.content_length().map_or_else(ProgressBar::no_length, ProgressBar::new))
            .with_style(style)
            .with_message(format!("downloading {}", address.rsplit('/').next().unwrap_or(address)))
            .with_finish(ProgressFinish::AndClear);
        let reader = body.into_with_config().limit(MAX_BYTES).reader();
        std::io::copy(&mut bar.wrap_read(reader), &mut file)?;
        Ok(file.sync_data()?)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread;

    use flate2::write::GzEncoder;
    use sha2::{Digest, Sha256};

    use super::*;
    use crate::data::named::Published;
    use crate::input::text::hex;

    /// Two images of 1 × 2 pixels, and their labels.
    const IMAGES: &[u8] = &[0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 3, 4];
    const LABELS: &[u8] = &[0, 0, 8, 1, 0, 0, 0, 2, 0, 1];

    fn served(contents: &[u8]) -> Vec<u8> {
        let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(contents).unwrap();
        let body = packer.finish().unwrap();
        let head = format!(
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        [head.into_bytes(), body].concat()
    }

    /// Loads a tiny set from a server that gives these replies in turn, and hangs on after each.
    /// Also returns the requests.
    fn load(folder: &Path, replies: Vec<Vec<u8>>) -> (Result<usize, String>, Vec<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/tiny", listener.local_addr().unwrap());
        let is_silent = replies.iter().any(Vec::is_empty);
        let server = thread::spawn(move || {
            let answer = |reply: Vec<u8>| {
                let (mut socket, _) = listener.accept().unwrap();
                let lines = BufReader::new(&socket).lines().map(Result::unwrap);
                let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                socket.write_all(&reply).unwrap();
                (request[0].clone(), is_silent.then_some(socket))
            };
            (replies.into_iter().map(answer).collect::<Vec<_>>(), listener)
        });
        let [images, labels] = [IMAGES, LABELS].map(|bytes| hex(&Sha256::digest(bytes)));
        let checksums = [&*images, &labels, &images, &labels];
        let client = Client::with(if is_silent { PATIENCE / 50 } else { PATIENCE }, None);
        let loaded = Published { name: "tiny", address: &address, checksums }
            .load_from(folder, &|address, into| client.save(address, into));
        let requests = server.join().unwrap().0.into_iter().map(|(request, _)| request).collect();
        (loaded.map(|parts| parts.len()).map_err(|error| error.to_string()), requests)
    }

    #[test]
    fn a_set_is_downloaded_once() {
        let folder = tempfile::tempdir().unwrap();
        let (loaded, requests) =
            load(folder.path(), [IMAGES, LABELS, IMAGES, LABELS].map(served).into());
        assert_eq!(loaded, Ok(2));
        assert_eq!(requests[3], "GET /tiny/t10k-labels-idx1-ubyte.gz HTTP/1.1");
        assert_eq!(load(folder.path(), Vec::new()).0, Ok(2));
    }

    #[test]
    fn a_failed_download_leaves_nothing_and_says_which_files_go_where() {
        let whole = served(IMAGES);
        for (reply, cause) in [
            (served(LABELS), "wrong checksum"),
            (b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n".to_vec(), "404"),
            (whole[..whole.len() - 5].to_vec(), "could not be downloaded"),
            (Vec::new(), "timeout"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let message = load(folder.path(), vec![reply]).0.unwrap_err();
            for part in [cause, "t10k-labels-idx1-ubyte.gz", folder.path().to_str().unwrap()] {
                assert!(message.contains(part), "{message}");
            }
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        }
    }

    #[test]
    fn another_file_under_the_same_name_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("train-images-idx3-ubyte"), LABELS).unwrap();
        assert!(load(folder.path(), Vec::new()).0.unwrap_err().contains("checksum differs"));
    }
}
