package workflows;

import static org.junit.Assert.assertNotNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.activiti.engine.FormService;
import org.activiti.engine.HistoryService;
import org.activiti.engine.IdentityService;
import org.activiti.engine.ManagementService;
import org.activiti.engine.ProcessEngine;
import org.activiti.engine.ProcessEngineConfiguration;
import org.activiti.engine.RepositoryService;
import org.activiti.engine.RuntimeService;
import org.activiti.engine.TaskService;
import org.activiti.engine.repository.Deployment;
import org.activiti.engine.repository.DeploymentBuilder;
import org.activiti.engine.task.Task;
import org.activiti.engine.task.TaskQuery;
import org.junit.After;
import org.junit.Before;
import org.junit.BeforeClass;

/** Gives the tests one engine on a database in memory. Its clock stands still, and its jobs run only when a test runs them. */
public abstract class EngineCase {
    static final Instant START = Instant.parse("2024-03-04T09:00:00Z");

    static ProcessEngine engine;
    static RepositoryService repository;
    static RuntimeService runtime;
    static TaskService tasks;
    static HistoryService history;
    static ManagementService management;
    static IdentityService identities;
    static FormService forms;

    @BeforeClass
    public static void startEngine() {
        if (engine != null) {
            return;
        }
        engine = ProcessEngineConfiguration.createStandaloneInMemProcessEngineConfiguration()
                .setJobExecutorActivate(false)
                .setCreateDiagramOnDeploy(false)
                .buildProcessEngine();
        repository = engine.getRepositoryService();
        runtime = engine.getRuntimeService();
        tasks = engine.getTaskService();
        history = engine.getHistoryService();
        management = engine.getManagementService();
        identities = engine.getIdentityService();
        forms = engine.getFormService();

        identities.saveGroup(identities.newGroup("accounting"));
        identities.saveUser(identities.newUser("alice"));
        identities.saveUser(identities.newUser("erik"));
        identities.createMembership("alice", "accounting");
    }

    @Before
    public void resetClock() {
        setClock(Duration.ZERO);
    }

    @After
    public void removeDeployments() {
        identities.setAuthenticatedUserId(null);
        for (Deployment deployment : repository.createDeploymentQuery().list()) {
            repository.deleteDeployment(deployment.getId(), true);
        }
    }

    static Date after(Duration sinceStart) {
        return Date.from(START.plus(sinceStart));
    }

    static void setClock(Duration sinceStart) {
        engine.getProcessEngineConfiguration().getClock().setCurrentTime(after(sinceStart));
    }

    static DeploymentBuilder deployment(String... keys) {
        DeploymentBuilder builder = repository.createDeployment().disableSchemaValidation();
        for (String key : keys) {
            builder.addClasspathResource("processes/" + key + ".bpmn");
        }
        return builder;
    }

    static void deploy(String... keys) {
        deployment(keys).deploy();
    }

    /** Starts the latest version of a process, and returns the id of the instance. */
    static String start(String key, Map<String, Object> variables) {
        return runtime.startProcessInstanceByKey(key, variables).getId();
    }

    static TaskQuery tasksOf(String instance) {
        return tasks.createTaskQuery().processInstanceId(instance);
    }

    /** Returns the sorted keys of an instance's open tasks. */
    static List<String> openTasks(String instance) {
        return tasksOf(instance).list().stream()
                .map(Task::getTaskDefinitionKey)
                .sorted()
                .toList();
    }

    static Task task(String instance, String key) {
        Task task = tasksOf(instance).taskDefinitionKey(key).singleResult();
        assertNotNull("the task " + key + " should be open", task);
        return task;
    }

    static void complete(String instance, String key) {
        tasks.complete(task(instance, key).getId());
    }

    static boolean isRunning(String instance) {
        return runtime.createProcessInstanceQuery().processInstanceId(instance).count() == 1;
    }
}
