package magnum

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"go.yaml.in/yaml/v3"

	"github.com/fleetgate/fleetgate/internal/problem"
)

// cloud is an entry of a clouds.yaml. gophercloud's own parser is not used, since
// it also reads the server's OS_* variables and any file that the entry names.
type cloud struct {
	Auth struct {
		URL               string `yaml:"auth_url"`
		Username          string `yaml:"username"`
		UserID            string `yaml:"user_id"`
		Password          string `yaml:"password"`
		Token             string `yaml:"token"`
		ProjectName       string `yaml:"project_name"`
		ProjectID         string `yaml:"project_id"`
		TrustID           string `yaml:"trust_id"`
		DomainName        string `yaml:"domain_name"`
		DomainID          string `yaml:"domain_id"`
		UserDomainName    string `yaml:"user_domain_name"`
		UserDomainID      string `yaml:"user_domain_id"`
		ProjectDomainName string `yaml:"project_domain_name"`
		ProjectDomainID   string `yaml:"project_domain_id"`
		CredentialID      string `yaml:"application_credential_id"`
		CredentialName    string `yaml:"application_credential_name"`
		CredentialSecret  string `yaml:"application_credential_secret"`
	} `yaml:"auth"`
	Interface    string `yaml:"interface"`
	EndpointType string `yaml:"endpoint_type"`
	Verify       *bool  `yaml:"verify"`
	CA           string `yaml:"cacert"`
	Cert         string `yaml:"cert"`
	Key          string `yaml:"key"`
}

// readCloud returns errors that repeat nothing of the file, as the parser's own would.
func readCloud(file []byte, name string) (*cloud, error) {
	if file == nil {
		return nil, errors.New("credentials.file must name a clouds.yaml")
	}
	var parsed struct {
		Clouds map[string]*cloud `yaml:"clouds"`
	}
	if yaml.Unmarshal(file, &parsed) != nil {
		return nil, errors.New("the file is not a valid clouds.yaml")
	}
	switch entry := parsed.Clouds[name]; {
	case entry == nil:
		return nil, fmt.Errorf("the clouds.yaml has no cloud %s", problem.Quote(name))
	case !strings.HasPrefix(entry.Auth.URL, "https://") && !strings.HasPrefix(entry.Auth.URL, "http://"):
		return nil, errors.New("auth.auth_url must be an http or https URL; profiles are not read")
	case entry.Auth.Password == "" && entry.Auth.Token == "" && entry.Auth.CredentialSecret == "":
		return nil, errors.New("auth has no password, token or application_credential_secret; secure.yaml is not read")
	default:
		return entry, nil
	}
}

func (c *cloud) authOptions() gophercloud.AuthOptions {
	auth := c.Auth
	options := gophercloud.AuthOptions{AllowReauth: auth.Token == "", TokenID: auth.Token, Scope: c.scope()}
	if auth.Token != "" {
		return options
	}
	options.Password, options.UserID = auth.Password, auth.UserID
	options.ApplicationCredentialID = auth.CredentialID
	options.ApplicationCredentialName = auth.CredentialName
	options.ApplicationCredentialSecret = auth.CredentialSecret
	if auth.UserID == "" {
		options.Username = auth.Username
		options.DomainID, options.DomainName = c.domain(auth.UserDomainID, auth.UserDomainName)
	}
	return options
}

func (c *cloud) scope() *gophercloud.AuthScope {
	scope := &gophercloud.AuthScope{}
	switch auth := c.Auth; {
	case auth.CredentialSecret != "": // It has its own.
	case auth.TrustID != "":
		scope.TrustID = auth.TrustID
	case auth.ProjectID != "":
		scope.ProjectID = auth.ProjectID
	case auth.ProjectName != "":
		scope.ProjectName = auth.ProjectName
		scope.DomainID, scope.DomainName = c.domain(auth.ProjectDomainID, auth.ProjectDomainName)
	}
	return scope
}

// domain returns a domain's id or its name, since gophercloud refuses both together.
func (c *cloud) domain(id, name string) (string, string) {
	if id == "" && name == "" {
		id, name = c.Auth.DomainID, c.Auth.DomainName
	}
	if id != "" {
		return id, ""
	}
	return "", name
}

// availability is the catalog's interface to use. Old files spell it "internalURL".
func (c *cloud) availability() string {
	return strings.TrimSuffix(cmp.Or(c.Interface, c.EndpointType, "public"), "URL")
}

func (c *cloud) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.Verify != nil && !*c.Verify} //nolint:gosec // Only if the file asks for it.
	if c.CA != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, errors.New("cacert must hold the certificates themselves, in PEM; no other file is read")
		}
	}
	if c.Cert != "" || c.Key != "" {
		pair, err := tls.X509KeyPair([]byte(c.Cert), []byte(c.Key))
		if err != nil {
			return nil, errors.New("cert and key must hold a certificate and its key themselves, in PEM; no other file is read")
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
