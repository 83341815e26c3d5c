package workflows;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.activiti.engine.ActivitiException;
import org.activiti.engine.repository.ProcessDefinition;
import org.activiti.engine.runtime.Job;
import org.activiti.engine.runtime.ProcessInstance;
import org.junit.Test;

public class DeploymentTest extends EngineCase {
    @Test
    public void newInstancesUseTheLatestVersion() {
        deploy("onboarding");
        ProcessInstance first = runtime.startProcessInstanceByKey("onboarding");
        deploy("onboarding");
        ProcessInstance second = runtime.startProcessInstanceByKey("onboarding");

        assertEquals(
                2,
                repository
                        .createProcessDefinitionQuery()
                        .processDefinitionKey("onboarding")
                        .count());
        assertEquals(
                1,
                repository.getProcessDefinition(first.getProcessDefinitionId()).getVersion());
        assertEquals(
                2,
                repository.getProcessDefinition(second.getProcessDefinitionId()).getVersion());
        assertEquals(List.of("contract", "laptop"), openTasks(first.getId()));
    }

    @Test
    public void upgradingAScheduledProcess() {
        deploy("stocktake");
        setClock(Duration.ofDays(2));
        deploy("stocktake");

        ProcessDefinition latest =
                repository.createProcessDefinitionQuery().latestVersion().singleResult();
        assertEquals(2, latest.getVersion());
        List<Job> timers = management.createJobQuery().timers().list();
        assertEquals(1, timers.size());
        assertEquals(latest.getId(), timers.get(0).getProcessDefinitionId());
        assertEquals(after(Duration.ofDays(9)), timers.get(0).getDuedate());
    }

    @Test
    public void tenantsHaveTheirOwnProcesses() {
        deployment("lease", "scoring").tenantId("north").deploy();
        deployment("lease", "scoring").tenantId("south").deploy();
        String instance = runtime.startProcessInstanceByKeyAndTenantId("lease", Map.of("income", 52000), "north")
                .getId();

        assertEquals(
                2,
                repository
                        .createProcessDefinitionQuery()
                        .processDefinitionTenantId("south")
                        .count());
        assertEquals("north", task(instance, "handOver").getTenantId());
        assertEquals(0, tasks.createTaskQuery().taskTenantId("south").count());
    }

    @Test
    public void suspendingADefinition() {
        deploy("expense");
        String instance = start("expense", Map.of("employee", "erik"));
        repository.suspendProcessDefinitionByKey("expense", true, null);

        assertThrows(ActivitiException.class, () -> start("expense", Map.of("employee", "alice")));
        assertTrue(task(instance, "review").isSuspended());

        repository.activateProcessDefinitionByKey("expense", true, null);
        assertFalse(task(instance, "review").isSuspended());
        assertTrue(isRunning(start("expense", Map.of("employee", "alice"))));
    }

    @Test
    public void suspendingAnInstance() {
        deploy("onboarding");
        String paused = start("onboarding", Map.of());
        String other = start("onboarding", Map.of());
        runtime.suspendProcessInstanceById(paused);

        assertEquals(
                paused,
                runtime.createProcessInstanceQuery().suspended().singleResult().getId());
        assertEquals(2, tasksOf(other).active().count());
        assertEquals(0, tasksOf(paused).active().count());

        runtime.activateProcessInstanceById(paused);
        complete(paused, "laptop");
        assertEquals(List.of("contract"), openTasks(paused));
    }
}
