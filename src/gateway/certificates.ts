// The gateway's certificate authority, whose key is only ever in memory.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { foldHost } from "./entries.ts";

const DAY_MS = 86_400_000;
/** A worker keeps one authority for as long as it runs. */
const AUTHORITY_DAYS = 365;
const LEAF_DAYS = 7;
/**
 * The cache of certificates is limited, since a wildcard in a model's address lets a run ask for any number of names.
 */
const MOST_LEAVES = 256;

const ECDSA_WITH_SHA256 = "1.2.840.10045.4.3.2";
const COMMON_NAME = "2.5.4.3";

interface Identity {
  name: x509.Name;
  privateKey: KeyObject;
  publicKey: x509.SubjectPublicKeyInfo;
  keyId: Buffer;
}

export class Authority {
  /** In PEM. */
  readonly certificate: string;
  readonly #issuer = createIdentity(`skilltrial gateway CA ${randomBytes(4).toString("hex")}`);
  readonly #server = createIdentity("skilltrial gateway");
  readonly #leaves = new Map<string, { context: SecureContext; renewAt: number }>();

  constructor() {
    this.certificate = this.#issue(this.#issuer, AUTHORITY_DAYS, [
      toExtension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: true, pathLenConstraint: 0 }), true),
      toExtension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.keyCertSign), true),
    ]);
  }

  /** What a TLS server needs to answer as `host`. */
  getContext(host: string): SecureContext {
    const name = foldHost(host);
    const known = this.#leaves.get(name);
    if (known !== undefined && Date.now() < known.renewAt) return known.context;
    const names = (name === "localhost" ? [name, "127.0.0.1", "::1"] : [name]).map(
      (one) => new x509.GeneralName(isIP(one) === 0 ? { dNSName: one } : { iPAddress: one }),
    );
    const cert = this.#issue(this.#server, LEAF_DAYS, [
      toExtension(x509.id_ce_basicConstraints, new x509.BasicConstraints({ cA: false }), true),
      toExtension(x509.id_ce_keyUsage, new x509.KeyUsage(x509.KeyUsageFlags.digitalSignature), true),
      toExtension(x509.id_ce_extKeyUsage, new x509.ExtendedKeyUsage([x509.id_kp_serverAuth])),
      toExtension(x509.id_ce_subjectAltName, new x509.SubjectAlternativeName(names)),
    ]);
    const context = createSecureContext({
      cert,
      key: this.#server.privateKey.export({ type: "pkcs8", format: "pem" }),
    });
    if (this.#leaves.size >= MOST_LEAVES) this.#leaves.clear();
    this.#leaves.set(name, { context, renewAt: Date.now() + DAY_MS });
    return context;
  }

  /** Python's strict checks require both key identifiers. The start is a day early, for clocks that are behind. */
  #issue(subject: Identity, days: number, extensions: x509.Extension[]): string {
    const now = Math.floor(Date.now() / 1000) * 1000;
    const algorithm = new x509.AlgorithmIdentifier({ algorithm: ECDSA_WITH_SHA256 });
    const keyIdentifier = new x509.KeyIdentifier(this.#issuer.keyId);
    const tbsCertificate = new x509.TBSCertificate({
      version: x509.Version.v3,
      // The first byte keeps the number positive, and its encoding the shortest.
      serialNumber: Uint8Array.of(1, ...randomBytes(15)).buffer,
      signature: algorithm,
      issuer: this.#issuer.name,
      validity: new x509.Validity({ notBefore: new Date(now - DAY_MS), notAfter: new Date(now + days * DAY_MS) }),
      subject: subject.name,
      subjectPublicKeyInfo: subject.publicKey,
      extensions: new x509.Extensions([
        ...extensions,
        toExtension(x509.id_ce_subjectKeyIdentifier, new x509.SubjectKeyIdentifier(subject.keyId)),
        toExtension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })),
      ]),
    });
    const signature = sign("sha256", Buffer.from(AsnConvert.serialize(tbsCertificate)), this.#issuer.privateKey);
    const certificate = new x509.Certificate({
      tbsCertificate,
      signatureAlgorithm: algorithm,
      signatureValue: Uint8Array.from(signature).buffer,
    });
    return new X509Certificate(Buffer.from(AsnConvert.serialize(certificate))).toString();
  }
}

function createIdentity(commonName: string): Identity {
  const pair = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const publicKey = AsnConvert.parse(pair.publicKey.export({ type: "spki", format: "der" }), x509.SubjectPublicKeyInfo);
  const value = new x509.AttributeValue({ utf8String: commonName });
  const attribute = new x509.AttributeTypeAndValue({ type: COMMON_NAME, value });
  return {
    name: new x509.Name([new x509.RelativeDistinguishedName([attribute])]),
    privateKey: pair.privateKey,
    publicKey,
    keyId: createHash("sha256").update(Buffer.from(publicKey.subjectPublicKey)).digest().subarray(0, 20),
  };
}

function toExtension(extnID: string, value: object, critical = false): x509.Extension {
  return new x509.Extension({ extnID, critical, extnValue: new OctetString(AsnConvert.serialize(value)) });
}
