//! Reads `caFile`, `clientCert` and `auth.aws`.

use rufous_formats::{Field, decode};
use rufous_model::template::{Escape, Piece, Slot, Template};
use rufous_model::{AwsLogin, ClientCertificate, InputError, Transport};

use super::placeholders::Placeholders;
use crate::loader::Loader;

const KEY_LABELS: [&str; 3] = ["PRIVATE KEY", "RSA PRIVATE KEY", "EC PRIVATE KEY"];
/// The signing name of Amazon OpenSearch Service.
const DEFAULT_AWS_SERVICE: &str = "es";

pub(super) fn transport(
    root: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Transport, InputError> {
    let aws = root.optional("auth", |auth| {
        auth.optional("aws", |aws| aws_login(aws, placeholders, loader))
    })?;
    Ok(Transport {
        ca_pem: root.optional("caFile", |field| certificates(field, loader))?,
        client_certificate: root
            .optional("clientCert", |field| client_certificate(field, placeholders, loader))?,
        aws: aws.flatten(),
    })
}

/// Reads the certificates of a PEM file. It may hold a private key too, which must not reach the
/// stored plan.
fn certificates(field: &Field, loader: &mut Loader) -> Result<String, InputError> {
    let text = read_text(field, loader)?;
    let blocks = pem_blocks(&text, "CERTIFICATE");
    if blocks.is_empty() {
        return Err(field
            .error("the file holds no certificate")
            .fix("name a PEM file with BEGIN CERTIFICATE in it"));
    }
    Ok(blocks.join("\n") + "\n")
}

/// Reads `clientCert`. Its key is in a variable, in `keyFile`, or beside the certificate.
fn client_certificate(
    field: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<ClientCertificate, InputError> {
    field.only(&["file", "keyFile", "key"])?;
    let file = field.require("file")?;
    let pem = certificates(&file, loader)?;
    let (key, key_file) = match (field.get("key")?, field.get("keyFile")?) {
        (Some(key), Some(_)) => {
            return Err(key.error("`keyFile` already names the key").fix("remove one of the two"));
        }
        (Some(key), None) => (key_in_variable(&key, placeholders, loader)?, None),
        (None, key_file) => {
            let key_file = key_file.unwrap_or_else(|| file.clone());
            let text = read_text(&key_file, loader)?;
            let name = loader.hide(private_key(&key_file, &text)?);
            (Template::secret(name, Escape::None), Some(key_file.str()?.to_owned()))
        }
    };
    Ok(ClientCertificate { pem, key, file: file.str()?.to_owned(), key_file })
}

fn key_in_variable(
    field: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Template, InputError> {
    let template = placeholders.credential(field, Escape::None, loader)?;
    match &template.0[..] {
        [Piece::Value { slot: Slot::Secret(name), .. }] if field.str()?.starts_with("${") => {
            private_key(field, loader.secrets.get(name).unwrap_or_default())?;
            Ok(template)
        }
        _ => Err(field
            .error("this is not one variable")
            .fix("write \"${NAME}\", or name a file with `keyFile`")),
    }
}

/// Finds the private key in a PEM text.
fn private_key<'a>(field: &Field, text: &'a str) -> Result<&'a str, InputError> {
    if text.contains("ENCRYPTED PRIVATE KEY") || text.contains("Proc-Type: 4,ENCRYPTED") {
        return Err(field
            .error("the private key is encrypted")
            .fix("decrypt it, as with `openssl pkey -in KEY -out PLAIN_KEY`"));
    }
    KEY_LABELS.iter().flat_map(|label| pem_blocks(text, label)).next().ok_or_else(|| {
        field
            .error("there is no private key in it")
            .fix("give `keyFile` or `key` a PEM text with BEGIN PRIVATE KEY in it")
    })
}

fn read_text(field: &Field, loader: &mut Loader) -> Result<String, InputError> {
    let bytes = loader.read(field)?;
    Ok(decode(field.str()?, &bytes)?.to_string())
}

/// Lists the blocks of a PEM text that have this label, each with its first and last line.
fn pem_blocks<'a>(text: &'a str, label: &str) -> Vec<&'a str> {
    let (begin, end) = (format!("-----BEGIN {label}-----"), format!("-----END {label}-----"));
    let blocks = text.split_inclusive(&end).filter(|block| block.ends_with(&end));
    blocks.filter_map(|block| Some(&block[block.rfind(&begin)?..])).collect()
}

/// Reads `auth.aws`. Keys come from the job alone, and are never looked for elsewhere.
fn aws_login(
    field: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<AwsLogin<Template>, InputError> {
    field.only(&["region", "service", "accessKeyId", "secretAccessKey", "sessionToken"])?;
    let mut read = |member: &Field, is_secret: bool| {
        let template = match is_secret {
            true => placeholders.credential(member, Escape::None, loader)?,
            false => placeholders.parse(member, member.str()?, Escape::None, loader)?,
        };
        if !template.slots().all(|slot| matches!(slot, Slot::Secret(_))) {
            return Err(member
                .error("a login cannot vary with the query or setting")
                .fix("take it from the environment: \"${NAME}\""));
        }
        let value = template.fill_secrets(Some(&loader.secrets));
        if value.is_empty() || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(member
                .error("this is empty, or holds white space or a character outside ASCII")
                .fix("copy it again from AWS"));
        }
        Ok(template)
    };
    Ok(AwsLogin {
        region: read(&field.require("region")?, false)?,
        service: match field.get("service")? {
            Some(service) => read(&service, false)?,
            None => Template::literal(DEFAULT_AWS_SERVICE),
        },
        access_key_id: read(&field.require("accessKeyId")?, true)?,
        secret_access_key: read(&field.require("secretAccessKey")?, true)?,
        session_token: field.get("sessionToken")?.map(|token| read(&token, true)).transpose()?,
    })
}
