//! A plan's replicas, each ready to turn a request into a ranking.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rufous_model::{Plan, Ranking, Replica, Request, ResponseFormat, Secrets, Service, Transport};

use crate::collector::SourceDocuments;
use crate::{
    Client, Clients, Connection, ConnectionOptions, DocumentCollector, FetchError, Laps,
    ResponseReader, SourceCall,
};

/// One replica's connection, with the reader for its responses.
pub struct Endpoint {
    /// Its target's index in `Plan::targets`.
    pub target: usize,
    pub origin: String,
    /// The address as messages may show it.
    address: String,
    pub connection: Connection,
    reader: Reader,
}

#[derive(Clone)]
enum Reader {
    Selectors(Arc<ResponseReader>),
    Client(Client),
}

impl Endpoint {
    /// Builds an endpoint for each replica, in the order of `Plan::replicas`. Adds the header form
    /// of each login to `secrets`, so that it is redacted too. The hits go to `documents`.
    pub fn all(
        plan: &Plan,
        secrets: &mut Secrets,
        clients: &Clients,
        documents: &Arc<DocumentCollector>,
    ) -> Result<Vec<Self>, String> {
        assert!(plan.unloaded_columns.is_empty(), "a plan is loaded before its requests are sent");
        let reader = |(source, service): (usize, &Service)| match &service.response {
            ResponseFormat::Selectors(spec) => {
                let reader = ResponseReader::new(spec)
                    .with_filter(service.request.filter_path())
                    .with_engine_time(service.engine_time.as_ref());
                let documents = SourceDocuments { collector: documents.clone(), source };
                let documents = Some(documents).filter(|_| !plan.show.is_empty());
                Ok(Reader::Selectors(reader.with_documents(documents).into()))
            }
            ResponseFormat::Client(name) => (clients.get(name).cloned().map(Reader::Client))
                .ok_or_else(|| format!("this program has no client called `{name}`")),
        };
        let readers: Vec<_> =
            plan.sources.iter().enumerate().map(reader).collect::<Result<_, _>>()?;
        let mut endpoints = Vec::new();
        for (target, (source, of_target)) in plan.targets().enumerate() {
            for replica in &of_target.replicas {
                endpoints.push(Self {
                    target,
                    origin: replica.origin.clone(),
                    address: replica.base(),
                    connection: connect_to_source(plan, source, replica, secrets)?,
                    reader: readers[source].clone(),
                });
            }
        }
        Ok(endpoints)
    }

    /// Lists what a dispatcher needs of each endpoint: its address, its target, and its index in `origins`.
    pub fn routes(endpoints: &[Self], origins: &[String]) -> Vec<(String, usize, usize)> {
        let route = |endpoint: &Self| {
            let origin = origins.binary_search(&endpoint.origin).expect("it is of these origins");
            (endpoint.address.clone(), endpoint.target, origin)
        };
        endpoints.iter().map(route).collect()
    }

    /// Makes one attempt. Whether to make another is the caller's decision.
    pub async fn fetch(&self, request: &Request, laps: &mut Laps) -> Result<Ranking, FetchError> {
        match &self.reader {
            Reader::Selectors(reader) => self.connection.fetch(request, reader, laps).await,
            Reader::Client(client) => {
                let call =
                    SourceCall { connection: self.connection.clone(), request: request.clone() };
                self.connection.with_timeout(pin!(client.search(call))).await
            }
        }
    }
}

pub(crate) fn connect_to_source(
    plan: &Plan,
    source: usize,
    replica: &Replica,
    secrets: &mut Secrets,
) -> Result<Connection, String> {
    let Service { transport, timeout, .. } = &plan.sources[source];
    connect(transport, timeout.unwrap_or(plan.limits.element_timeout), replica, secrets)
}

pub(crate) fn connect(
    transport: &Transport,
    timeout: Duration,
    replica: &Replica,
    secrets: &mut Secrets,
) -> Result<Connection, String> {
    let basic_auth = replica.basic_auth.as_ref().map(|(user, password)| {
        (user.fill_secrets(Some(secrets)), password.fill_secrets(Some(secrets)))
    });
    if let Some((user, password)) = &basic_auth {
        secrets.remember_basic(user, password);
    }
    let identity_pem = transport.client_certificate.as_ref().map(|certificate| {
        format!("{}{}\n", certificate.pem, certificate.key.fill_secrets(Some(secrets)))
    });
    let aws = transport.aws.as_ref().map(|login| login.map(|it| it.fill_secrets(Some(secrets))));
    let ca_pem = transport.ca_pem.clone();
    let options = ConnectionOptions { ca_pem, basic_auth, identity_pem, aws, timeout };
    let prefix = replica.real_prefix(secrets)?;
    if replica.hidden_address.is_some() {
        secrets.remember_path(&prefix);
    }
    Connection::new(&format!("{}{prefix}", replica.origin), &options)
        .map_err(|problem| format!("{}: {problem}", replica.base()))
}
