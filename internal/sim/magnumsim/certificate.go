package magnumsim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net/http"
	"time"
)

const certificateLife = 5 * 365 * 24 * time.Hour

var certificateSchema = schema{
	"cluster_uuid": {read: anyText},
	"bay_uuid":     {read: anyText},
	"csr":          {read: anyText, required: true},
	"ca_cert_type": {read: anyText},
}

// authority is a cluster's CA, in DER.
type authority struct {
	Certificate []byte `json:"certificate"`
	Key         []byte `json:"key"`
}

func newAuthority(name string) (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	self := draftCertificate(x509.KeyUsageCertSign)
	self.Subject, self.IsCA = pkix.Name{CommonName: name}, true
	a := &authority{}
	if a.Certificate, err = x509.CreateCertificate(rand.Reader, self, self, key.Public(), key); err != nil {
		return nil, err
	}
	a.Key, err = x509.MarshalECPrivateKey(key)
	return a, err
}

func draftCertificate(usage x509.KeyUsage) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{NotBefore: now.Add(-24 * time.Hour), NotAfter: now.Add(certificateLife), KeyUsage: usage, BasicConstraintsValid: true}
}

func (a *authority) sign(csr string) ([]byte, error) {
	block, _ := pem.Decode([]byte(csr))
	if block == nil {
		return nil, invalid("Received invalid csr %s.", csr)
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil || request.CheckSignature() != nil {
		return nil, invalid("Received invalid csr %s.", csr)
	}
	issuer, issuerErr := x509.ParseCertificate(a.Certificate)
	key, keyErr := x509.ParseECPrivateKey(a.Key)
	if err := errors.Join(issuerErr, keyErr); err != nil {
		return nil, err
	}
	leaf := draftCertificate(x509.KeyUsageDigitalSignature)
	leaf.RawSubject, leaf.ExtKeyUsage = request.RawSubject, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	return x509.CreateCertificate(rand.Reader, leaf, issuer, request.PublicKey, key)
}

// openAuthority makes the CA at its first use. Only the cluster's creator and the administrator may use it.
func (p *Platform) openAuthority(in call, c *cluster, action string) (err error) {
	if in.user != c.Body.Text("user_id") && !in.isAdmin() {
		return refuse(http.StatusForbidden, "Policy doesn't allow certificate:%s to be performed.", action)
	}
	if c.Authority == nil {
		if c.Authority, err = newAuthority(c.Body.Text("name")); err == nil {
			p.save(c)
		}
	}
	return err
}

func (in call) showCertificate(c *cluster, der []byte) object {
	return object{
		"cluster_uuid": c.uuid(), "bay_uuid": c.uuid(), "links": in.links("certificates/" + c.uuid()),
		"pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
	}
}

func (p *Platform) getAuthority(in call, c *cluster) (object, error) {
	if err := p.openAuthority(in, c, "get"); err != nil {
		return nil, err
	}
	return in.showCertificate(c, c.Authority.Certificate), nil
}

func (p *Platform) signCertificate(in call) (object, error) {
	request, err := certificateSchema.parse(in.body)
	if err != nil {
		return nil, err
	}
	request.Default("cluster_uuid", request["bay_uuid"])
	in.ident = request.Text("cluster_uuid")
	c, err := p.findCluster(in, p.advance)
	if err != nil {
		return nil, invalid("%v", err)
	}
	if err := p.openAuthority(in, c, "create"); err != nil {
		return nil, err
	}
	der, err := c.Authority.sign(request.Text("csr"))
	if err != nil {
		return nil, err
	}
	answer := in.showCertificate(c, der)
	answer["csr"] = request["csr"]
	return answer, nil
}
