//! A closed loop: each connection sends its next call when its last has returned.

use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::{JoinSet, LocalSet};

use crate::client::Client;
use crate::common::usage;
use crate::common::work::Work;
use crate::support::service::Service;

/// Turns a hang into a failure.
const DEADLINE: Duration = Duration::from_mins(5);

pub(crate) struct Load {
    pub(crate) work: Rc<Work>,
    pub(crate) connections: usize,
}

pub(crate) struct Round {
    /// Of each timed call.
    pub(crate) times: Vec<Duration>,
    pub(crate) elapsed: Duration,
    /// What the service under load spent meanwhile.
    pub(crate) cpu: Duration,
    pub(crate) peak_kib: u32,
}

impl Load {
    /// Warms `service` up, and then times it. The token is sent even where nothing reads it.
    #[tokio::main(flavor = "current_thread")]
    pub(crate) async fn run(&self, service: &Service, path: &str, token: &str) -> Result<Round> {
        let round = async {
            let (url, mut clients) = (service.url(path).parse()?, Vec::new());
            for _ in 0..self.connections {
                clients.push(Client::connect(&url, token, &self.work).await?);
            }
            let (clients, _) = self.drive(clients, 0..self.work.warm_up()).await?;
            let (cpu_before, began) = (usage::cpu_time(service.id())?, Instant::now());
            let (_clients, times) = self.drive(clients, self.work.warm_up()..self.work.calls_with_warm_up()).await?;
            let (elapsed, cpu) = (began.elapsed(), usage::cpu_time(service.id())? - cpu_before);
            Ok(Round { times, elapsed, cpu, peak_kib: usage::peak_kib(service.id())? })
        };
        LocalSet::new().run_until(tokio::time::timeout(DEADLINE, round)).await.context("the round never ended")?
    }

    /// Deals the calls out among the clients, and gives those back with the times.
    async fn drive(&self, clients: Vec<Client>, numbers: Range<usize>) -> Result<(Vec<Client>, Vec<Duration>)> {
        let mut loops = JoinSet::new();
        for (seat, mut client) in clients.into_iter().enumerate() {
            let (work, numbers) = (self.work.clone(), numbers.clone().skip(seat).step_by(self.connections));
            loops.spawn_local(async move {
                let mut times = Vec::with_capacity(numbers.len());
                for number in numbers {
                    times.push(client.call(&work, number).await?);
                }
                anyhow::Ok((client, times))
            });
        }
        let (clients, times): (_, Vec<_>) = loops.join_all().await.into_iter().collect::<Result<_>>()?;
        Ok((clients, times.concat()))
    }
}
