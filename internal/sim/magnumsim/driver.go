package magnumsim

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// The cluster drivers that the simulator imitates, by the names that a template's driver field takes.
const (
	Heat = "k8s_fedora_coreos_v1"
	// ClusterAPI is magnum-cluster-api.
	ClusterAPI = "k8s_cluster_api_ubuntu"
	// Helm is magnum-capi-helm.
	Helm = "k8s_capi_helm_v1"
)

// Provisioning is the status_reason of a cluster that ClusterAPI is creating.
const Provisioning = "CAPI Cluster status: Provisioning"

func checkDriver(template object) error {
	if name := template.Text("driver"); !slices.Contains([]string{"", Heat, ClusterAPI, Helm}, name) {
		return invalid("Cluster driver (%s) not supported.", name)
	}
	return nil
}

// usesHeat is also true of a stored cluster that names no driver.
func (c *cluster) usesHeat() bool { return c.Driver != ClusterAPI && c.Driver != Helm }

// newStackID returns a Heat stack's UUID, or the name that a Cluster API driver gives its own objects.
func (c *cluster) newStackID() string {
	random, name := strings.ToLower(rand.Text()), strings.ToLower(c.Body.Text("name"))
	switch c.Driver {
	case ClusterAPI:
		return "kube-" + random[:5]
	case Helm:
		return name[:min(len(name), 30)] + "-" + random[:12]
	}
	return uuid.NewString()
}

// label returns one of the cluster's labels. Helm falls back on the template's, even if the cluster replaced them.
func (c *cluster) label(template object, key string) string {
	own := c.Body.Text("labels." + key)
	if c.Driver == Helm {
		return cmp.Or(own, template.Text("labels."+key))
	}
	return own
}

func (c *cluster) hasAutoscaler(template object) bool {
	on, err := boolean(c.label(template, "auto_scaling_enabled"))
	return err == nil && on.(bool)
}

// release returns the Kubernetes version that the cluster runs once its work is done.
func (c *cluster) release(template object) string {
	if c.Driver == Helm {
		return imageVersion(template.Text("image_id"))
	}
	return cmp.Or(c.Body.Text("labels.kube_tag"), defaultVersion)
}

// neverReady reports whether a new cluster's nodes get no pod network. Helm's chart has
// no flannel, and neither Cluster API driver gives up when create_timeout has passed.
func (c *cluster) neverReady(template object) bool {
	return c.Driver == Helm && template.Text("network_driver") == "flannel"
}

// driverRefusal returns the exception that the cluster driver raises for w, whose values are already stored.
func (c *cluster) driverRefusal(w *work, template object) (reason string, refused bool) {
	switch {
	case w.Type == DeleteCluster || w.Type == DeleteGroup:
	case c.Driver == ClusterAPI && (w.Type == CreateCluster || w.Type == ResizeCluster):
		// Both exceptions have no text.
		masters, _ := c.group("default-master")
		return "", template.Text("network_driver") == "flannel" || masters.Int("node_count")%2 == 0
	case c.Driver == Helm:
		reason = c.helmRefusal(template)
	}
	return reason, reason != ""
}

// helmRefusal checks every group, since Helm renders the whole cluster for each change.
func (c *cluster) helmRefusal(template object) string {
	if image := template.Text("image_id"); imageVersion(image) == "" {
		return fmt.Sprintf("Image %s does not have a kube_version property.", image)
	}
	for _, g := range c.Groups {
		if isMaster(g) || !c.hasAutoscaler(template) {
			continue
		}
		low := g.Int("min_node_count")
		if labelled, err := strconv.Atoi(c.label(template, "min_node_count")); err == nil && g.Bool("is_default") {
			low = labelled
		}
		switch {
		case low < 1:
			return "Min node count must be greater than or equal to 1 for all node groups."
		case low > g.Int("node_count"):
			return "Min node count must be less than or equal to current node count"
		}
	}
	return ""
}

// applyLimits imitates ClusterAPI with its autoscaler on. It ignores node_count: a group starts
// at its minimum and stays within its limits. Without a maximum it may have one node more.
func (c *cluster) applyLimits(g object) {
	low := g.Int("min_node_count")
	high := low + 1
	if g.Has("max_node_count") {
		high = g.Int("max_node_count")
	}
	if c.Replicas == nil {
		c.Replicas = map[string]int{}
	}
	id := g.Text("uuid")
	c.Replicas[id] = min(max(c.Replicas[id], low), high)
	g.Set("node_count", c.Replicas[id])
}

// RunMonitor does what ClusterAPI does every few seconds in a cluster with an autoscaler:
// it overwrites each group's node_count with the number of machines that the group really has.
func (p *Platform) RunMonitor() {
	_ = p.control(func() error {
		for _, c := range p.clusters {
			for _, g := range c.Groups {
				if replicas, tracked := c.Replicas[g.Text("uuid")]; tracked {
					g.Set("node_count", replicas)
					p.save(c)
				}
			}
		}
		return nil
	})
}

// SetDefaultDriver picks the cluster driver for new clusters whose template names none. It is Heat at first.
func (p *Platform) SetDefaultDriver(name string) { p.kit.Locked(func() { p.defaultDriver = name }) }

// checkUpgrade returns the exception that the cluster driver raises at once for an upgrade to template.
func (c *cluster) checkUpgrade(template object) error {
	switch {
	case c.Driver == Helm:
		// It has saved the new template by the time that it looks at the image.
		if reason := c.helmRefusal(template); reason != "" {
			c.Body["cluster_template_id"] = template["uuid"]
			return refuse(http.StatusInternalServerError, "%s", reason)
		}
	case template.Has("labels.kube_tag"):
	case c.Driver == ClusterAPI:
		return refuse(http.StatusInternalServerError, "'kube_tag'") // Python's KeyError.
	default:
		return unfitTemplate("it has no kube_tag label")
	}
	return nil
}

// upgradeWork returns the upgrade of g to template. With Heat the default groups move together
// with the cluster, and any other alone. The Cluster API drivers move every group, whichever was named.
func (c *cluster) upgradeWork(g, template object) *work {
	w := &work{Type: UpgradeCluster, Changes: map[string]object{}}
	retagged := func(row object) object {
		if c.Driver == Helm {
			return object{}
		}
		labels := row.Object("labels").Clone()
		labels["kube_tag"] = template.Get("labels.kube_tag")
		return object{"labels": labels}
	}
	for _, each := range c.Groups {
		if id := each.Text("uuid"); !c.usesHeat() || id == g.Text("uuid") || g.Bool("is_default") && each.Bool("is_default") {
			w.Groups, w.Changes[id] = append(w.Groups, id), retagged(each)
			if c.Driver == ClusterAPI && template.Has("image_id") {
				w.Changes[id]["image_id"] = template["image_id"]
			}
		}
	}
	if !c.usesHeat() || g.Bool("is_default") {
		w.Changes[c.uuid()] = retagged(c.Body)
		w.Changes[c.uuid()]["cluster_template_id"] = template["uuid"]
	}
	return w
}
