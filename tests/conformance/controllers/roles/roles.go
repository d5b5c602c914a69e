// +kubebuilder:rbac:groups=position,resources=before-the-package-doc,verbs=get

// Package roles uses each argument of the rbac marker, in each position in which it has an effect.
// +kubebuilder:rbac:groups=position,resources=package-doc,verbs=get
package roles // +kubebuilder:rbac:groups=position,resources=after-the-package-clause,verbs=get

// +kubebuilder:rbac:groups=position,resources=before-a-type,verbs=get

// Reconciler has markers before it and after it.
type Reconciler struct{}

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;get
// +kubebuilder:rbac:groups=apps,resources=deployments/status;deployments/scale,verbs=get;update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=create
//+kubebuilder:rbac:groups=core,resources=pods,verbs=get
// +kubebuilder:rbac:groups="",resources=services,verbs=get
// +kubebuilder:rbac:groups=core;"",resources=configmaps,resourceNames=b;a;"true";1,verbs=get
// +kubebuilder:rbac:groups={batch, "cron.example.com"},resources={jobs},verbs={delete,*}
// +kubebuilder:rbac:groups=*,resources=*/scale,verbs=update;
// +kubebuilder:rbac:groups=a.example.com,resources=widgets,verbs=get
// +kubebuilder:rbac:groups=b.example.com,resources=widgets,verbs=get
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles,verbs=bind;escalate,resourceNames=system:reader
// +kubebuilder:rbac:urls=/metrics;/healthz/*,verbs=get
// +kubebuilder:rbac:urls=/version,verbs=get
// +kubebuilder:rbac:urls=/logs,verbs=post

// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get,namespace=zoo
// +kubebuilder:rbac:groups=core,resources=secrets,verbs=list,namespace="park"
// +kubebuilder:rbac:groups=core,resources=events,verbs=create,namespace=park,roleName=recorder
// +kubebuilder:rbac:groups=core,resources=nodes,verbs=list,roleName=inventory

// Reconcile has a marker after its body.
func (Reconciler) Reconcile() string {
	return `
// +kubebuilder:rbac:groups=position,resources=string-literal,verbs=get
`
} // +kubebuilder:rbac:groups=position,resources=after-a-function,verbs=get

type (
	// +kubebuilder:rbac:groups=position,resources=type-group,verbs=get

	// Options is declared in a group.
	Options struct{}
)

// +kubebuilder:rbac:groups=position,resources=end-of-file,verbs=get
