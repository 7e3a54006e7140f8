//! The yardstick: one nginx process that passes everything on, and logs nothing.

use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::support::service::Service;

/// Debian puts it outside an ordinary user's `PATH`.
pub(crate) fn find() -> Option<&'static str> {
    ["nginx", "/usr/sbin/nginx"].into_iter().find(|program| Command::new(program).arg("-v").output().is_ok())
}

pub(crate) fn start(program: &str, folder: &Path, server: &Service) -> Result<Service> {
    // It cannot be told to choose a port.
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    std::fs::write(folder.join("nginx.conf"), settings(&address, server.address()))?;
    let mut nginx = Command::new(program);
    Ok(Service::start_at(nginx.arg("-p").arg(folder).args(["-e", "stderr", "-c", "nginx.conf"]), &address))
}

/// Left to its defaults, it would close each connection after 1,000 requests, and put large ones in files.
fn settings(address: &str, server: &str) -> String {
    let folders =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};")).concat();
    format!(
        "daemon off;
        master_process off;
        pid nginx.pid;
        events {{}}
        http {{
            {folders}
            access_log off;
            client_max_body_size 0;
            keepalive_requests 1000000;
            upstream notes {{
                server {server};
                keepalive 64;
                keepalive_requests 1000000;
            }}
            server {{
                listen {address};
                location / {{
                    proxy_pass http://notes;
                    proxy_http_version 1.1;
                    proxy_set_header Connection '';
                    proxy_set_header Host {server};
                    proxy_buffering off;
                    proxy_request_buffering off;
                }}
            }}
        }}"
    )
}
