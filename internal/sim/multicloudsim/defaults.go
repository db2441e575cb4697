package multicloudsim

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

func now() string { return time.Now().UTC().Format(time.RFC3339Nano) }

// touch marks a change to a resource.
func touch(r object) { r["etag"], r["updateTime"] = uuid.NewString(), now() }

func fillCluster(n name, r object) {
	fleet := projectNumber(strings.TrimPrefix(r.Text("fleet.project"), "projects/"))
	if fleet != "" {
		r.Set("fleet.project", "projects/"+fleet)
		r.Default("fleet.membership", "projects/"+fleet+"/locations/global/memberships/"+n.id())
	}
	r.Default("workloadIdentityConfig", object{
		"issuerUri":        cmp.Or(r.Text("oidcConfig.issuerUrl"), "https://"+n.Location+"-"+string(Service)+"/v1/"+n.String()),
		"workloadPool":     fleet + ".svc.id.goog",
		"identityProvider": identityProvider(r.Text("fleet.membership")),
	})
	r.Default("loggingConfig", object{"componentConfig": object{"enableComponents": []string{"SYSTEM_COMPONENTS", "WORKLOADS"}}})
	r.Default("monitoringConfig.managedPrometheusConfig", object{})
}

// fillHosted completes a cluster whose control plane the platform runs.
func fillHosted(n name, r object) {
	fillCluster(n, r)
	r.Default("endpoint", "gke-"+r.Text("uid")+".invalid")
	r.Default("clusterCaCertificate", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(r.Text("uid"))})))
	r.Default("controlPlane.rootVolume.sizeGib", 32)
	r.Default("controlPlane.mainVolume.sizeGib", 8)
}

func fillAttached(n name, r object) {
	fillCluster(n, r)
	delete(r, "tags") // Input only.
	r.Default("binaryAuthorization.evaluationMode", "DISABLED")
	r["kubernetesVersion"] = fmt.Sprintf("1.%d", parseVersion(r.Text("platformVersion")).minor())
}

func fillAWSCluster(n name, r object) {
	fillHosted(n, r)
	r.Default("binaryAuthorization.evaluationMode", "DISABLED")
	r.Default("controlPlane.instanceType", "m5.large")
	r.Default("controlPlane.instancePlacement.tenancy", "DEFAULT")
	r.Default("controlPlane.awsServicesAuthentication.roleSessionName", "multicloud-service-agent")
	fillAWSVolume(r.Object("controlPlane.rootVolume"))
	fillAWSVolume(r.Object("controlPlane.mainVolume"))
}

func fillAWSVolume(volume object) {
	volume.Default("volumeType", "GP2")
	if volume.Text("volumeType") == "GP3" {
		volume.Default("throughput", 125)
	}
}

func fillPool(r object) {
	r.Default("config.imageType", "ubuntu")
	r.Default("config.rootVolume.sizeGib", 32)
}

func fillAWSPool(_ name, r object) {
	fillPool(r)
	fillAWSVolume(r.Object("config.rootVolume"))
	r.Default("config.instancePlacement.tenancy", "DEFAULT")
	if !r.Has("config.spotConfig") {
		r.Default("config.instanceType", "m5.large")
	}
	if !r.Has("updateSettings.surgeSettings.maxUnavailable") {
		r.Default("updateSettings.surgeSettings.maxSurge", 1)
	}
	if kubelet := r.Object("kubeletConfig"); kubelet != nil {
		kubelet.Default("cpuManagerPolicy", "none")
		kubelet.Default("cpuCfsQuota", true)
		kubelet.Default("cpuCfsQuotaPeriod", "100ms")
	}
}

func fillAzureCluster(n name, r object) {
	fillHosted(n, r)
	r.Default("controlPlane.vmSize", "Standard_DS2_v2")
	r.Default("controlPlane.endpointSubnetId", r.Get("controlPlane.subnetId"))
	r.Default("networking.serviceLoadBalancerSubnetId", r.Get("controlPlane.subnetId"))
	network := r.Text("resourceGroupId") + "/providers/Microsoft.Network/"
	r.Default("managedResources", object{
		"networkSecurityGroupId":                 network + "networkSecurityGroups/gke-" + r.Text("uid"),
		"controlPlaneApplicationSecurityGroupId": network + "applicationSecurityGroups/gke-" + r.Text("uid"),
	})
	if client, err := parseName(r.Text("azureClient")); err == nil {
		r["azureClient"] = client.String()
	}
}

func fillAzurePool(_ name, r object) {
	fillPool(r)
	r.Default("config.vmSize", "Standard_DS2_v2")
	r.Default("azureAvailabilityZone", "1")
}

func identityProvider(membership string) string { return "https://gkehub.googleapis.com/" + membership }
