// Package webhooks uses each argument of the webhook markers.
package webhooks

// +kubebuilder:webhookconfiguration:mutating=true,name=defaults
// +kubebuilder:webhookconfiguration:mutating=false

// +kubebuilder:webhook:path=/mutate-v1-pod,mutating=true,failurePolicy=fail,sideEffects=None,groups=core,resources=pods,verbs=create;update,versions=v1,name=z.example.com,admissionReviewVersions=v1
// +kubebuilder:webhook:name=b.example.com,mutating=true,failurePolicy=IGNORE,matchPolicy=exact,sideEffects=noneOnDryRun,timeoutSeconds=30,groups="";apps,resources=*;pods/exec,verbs=connect;Delete,versions=v1;v1beta1,serviceName=hooks,serviceNamespace=operators,servicePort=9443,path="/b",webhookVersions={v1,v1},admissionReviewVersions={v1beta1,v1},reinvocationPolicy=ifNeeded
// +kubebuilder:webhook:name=a.example.com,mutating=true,failurePolicy=Fail,sideEffects=None,groups=*,resources=*/*,verbs=*,versions=*,url="https://127.0.0.1:9443/a",admissionReviewVersions=v1,reinvocationPolicy=Never,timeoutSeconds=0

// +kubebuilder:webhook:name=z.example.com,mutating=false,failurePolicy=fail,matchPolicy=Equivalent,sideEffects=None,groups=apps,resources=deployments,verbs=update,versions=v1,url=https://127.0.0.1/z,admissionReviewVersions=v1,reinvocationPolicy=Never
// +kubebuilder:webhook:name=patched.example.com,mutating=false,failurePolicy=fail,sideEffects=None,groups=apps,resources=deployments,verbs=update,versions=v1,path=/patched,admissionReviewVersions=v1,patch=`{"namespaceSelector":{"matchLabels":{"on":"true"}},"objectSelector":{"matchExpressions":[{"key":"tier","operator":"In","values":["a","1"]}]},"matchConditions":[{"name":"not-a-node","expression":"!('system:nodes' in request.userInfo.groups) && request.name != '' && request.namespace != 'kube-system'"}]}`
