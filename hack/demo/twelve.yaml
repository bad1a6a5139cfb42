apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: one}
spec: {session: demo, agent: po, text: one}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: two}
spec: {session: demo, agent: po, text: two}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: three}
spec: {session: demo, agent: po, text: three}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: four}
spec: {session: demo, agent: po, text: four}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: five}
spec: {session: demo, agent: po, text: five}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: six}
spec: {session: demo, agent: po, text: six}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: seven}
spec: {session: demo, agent: po, text: seven}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: eight}
spec: {session: demo, agent: po, text: eight}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: nine}
spec: {session: demo, agent: po, text: nine}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: ten}
spec: {session: demo, agent: po, text: ten}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: eleven}
spec: {session: demo, agent: po, text: eleven}
---
apiVersion: parley.dev/v1alpha1
kind: Message
metadata: {name: twelve}
spec: {session: demo, agent: po, text: twelve}
